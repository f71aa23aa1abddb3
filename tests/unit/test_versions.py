"""What is stored in users' databases changes only under a new number."""

import hashlib

from thumbnailer.library.migrate import FUNCTIONS, FUNCTIONS_VERSION, MIGRATIONS

RELEASED_MIGRATIONS = {
    1: "36c8722727daff67224b36d5770915221282627357d3df9d7257341c8b257271",
    2: "caa20a7d56f4a190c92b766dfa17581bc9bdca491e336f11316ef7300020d6e0",
    3: "40c90c09eabd33fceabe68f9f7e1da7a48df446d8effb3038c87d32577877611",
    4: "51e8bd9cd7c14a1a554f429e278bcf4d055f5c471478e312fbbbba84394b5358",
}
# When the functions change, raise FUNCTIONS_VERSION and add a line. Never change a released one.
FUNCTIONS_BY_VERSION = {
    1: "9c9c8931e98c98d9742ee1176d6dab563c2162af3584c88bd0eb8a1050222b54",
    2: "49b3719d6317616132b0c00697036873aa35c6d23eb3135b8337bc1e1b34e3fd",
}


def digest_of(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_released_migrations_are_never_edited():
    for number, digest in RELEASED_MIGRATIONS.items():
        assert digest_of(MIGRATIONS[number].read_text()) == digest


def test_changed_functions_have_a_higher_version():
    assert max(FUNCTIONS_BY_VERSION.items()) == (FUNCTIONS_VERSION, digest_of(FUNCTIONS))
