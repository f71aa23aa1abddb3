"""The functions that applications call."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from thumbnailer.errors import ConfigurationError

PUBLISHED = """
    WITH done AS (UPDATE thumbnailer.documents SET state = 'ready', format = 'text')
    INSERT INTO thumbnailer.thumbnails VALUES ('a', 'tag', 1, 1, NULL, '', 1, now(), 'picture')"""


def states(library):
    return [job["state"] for job in library.jobs()]


def viewers(library):
    return library.value("SELECT array_agg(subject::text ORDER BY subject) FROM thumbnailer.grants")


def test_submit_queues_one_job_and_a_rollback_none(library):
    with library.connect() as connection:
        connection.execute("SELECT thumbnailer.submit('gone', 'owner', 'a.txt', content => 'x')")
        connection.rollback()
    assert library.jobs() == [] and library.status("gone") is None

    assert library.submit("a") is True
    [job] = library.jobs()
    assert (job["data"], job["singleton_key"], job["policy"]) == (
        {"documentId": "a"},
        "a",
        "singleton",
    )
    assert (job["dead_letter"], job["expire_seconds"], job["retry_limit"]) == (
        "thumbnail-failed",
        180,
        4,
    )


def test_same_content_at_the_same_time_queues_one_job(library):
    with ThreadPoolExecutor(8) as threads:
        for id in "abcde":
            assert sum(threads.map(library.submit, id * 8)) == 1
    assert states(library) == ["created"] * 5


def test_new_content_hides_the_thumbnail_but_a_redraw_keeps_it(library):
    library.submit("a")
    library.sql(PUBLISHED)
    assert library.submit("a") is False
    assert library.value("SELECT thumbnailer.retry('a')") is True
    assert (library.status("a")["state"], library.thumbnail("a")) == ("queued", b"picture")
    assert library.submit("a", b"Redacted") is True
    assert library.thumbnail("a") is None
    assert states(library)[1:] == ["cancelled", "created"]


def test_failed_content_is_queued_again(library):
    library.submit("a")
    library.sql("UPDATE thumbnailer.documents SET state = 'failed', error_code = 'crashed'")
    assert library.submit("a") is True
    assert (library.status("a")["state"], library.status("a")["error_code"]) == ("queued", None)


def test_only_a_new_extension_redraws_text(library):
    library.submit("a")
    library.sql(PUBLISHED)
    library.submit("a", name="renamed.TXT")
    assert (library.status("a")["name"], library.status("a")["state"]) == ("renamed.TXT", "ready")
    library.submit("a", name="renamed.csv")
    assert library.status("a")["state"] == "queued"


def test_source_version_names_the_content(library):
    submit = "SELECT thumbnailer.submit('a', 'o', 'n', source_key => 'k', source_version => %s)"
    changes = [library.value(submit, version) for version in ("1", "1", "2", None, None)]
    assert changes == [True, False, True, True, True]


def test_grants_follow_the_owner_and_revocations_stand(library):
    library.submit("a")
    library.sql(
        "SELECT thumbnailer.grant_view('a', 'friend'), thumbnailer.revoke_view('a', 'owner')"
    )
    library.submit("a", b"New")
    assert viewers(library) == ["friend"]
    library.submit("a", b"New", owner="second")
    library.submit("a", b"New", owner="third")
    assert viewers(library) == ["friend", "third"]


def test_remove_leaves_nothing_for_a_reused_id(library):
    library.submit("a")
    library.sql(PUBLISHED)
    version = library.value("SELECT version FROM thumbnailer.documents")
    assert library.value("SELECT thumbnailer.remove('a')") is True
    assert (states(library), viewers(library), library.thumbnail("a")) == (
        ["cancelled"],
        None,
        None,
    )
    library.submit("a")
    assert library.value("SELECT version FROM thumbnailer.documents") > version


def test_register_then_enqueue_behind_uploads(library):
    library.sql("SELECT thumbnailer.register(n::text, 'o', 'n', 'x') FROM generate_series(1, 5) n")
    assert library.jobs() == [] and library.status("1")["state"] == "pending"
    assert [library.value("SELECT thumbnailer.enqueue_pending(3)") for _ in range(3)] == [3, 2, 0]
    assert [(job["singleton_key"], job["priority"]) for job in library.jobs()] == [
        (n, -10) for n in "12345"
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("'', 'o', 'n', 'x'", "1_to_255"),
        ("repeat('a', 256), 'o', 'n', 'x'", "1_to_255"),
        ("'a', NULL, 'n', 'x'", "owner"),
        ("'a', 'o', 'n'", "either content or source_key"),
        ("'a', 'o', 'n', 'x', 'key'", "either content or source_key"),
    ],
)
def test_bad_arguments(library, arguments, words):
    with pytest.raises(psycopg.Error, match=words):
        library.sql(f"SELECT thumbnailer.submit({arguments})")


def test_functions_need_a_grant_and_give_no_more(library):
    role = f"app_{uuid.uuid4().hex}"
    library.sql(f"CREATE ROLE {role}; GRANT USAGE ON SCHEMA thumbnailer TO {role}")
    submit = "SELECT thumbnailer.submit('a', 'o', 'n', 'x')"
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        library.sql(f"SET ROLE {role}; {submit}")
    library.sql(f"GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA thumbnailer TO {role}")
    library.sql(f"SET ROLE {role}; {submit}")
    assert states(library) == ["created"]
    for query in "TABLE thumbnailer.originals", "SELECT thumbnailer._queue('{a}', 0)":
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            library.sql(f"SET ROLE {role}; {query}")


async def test_concurrent_starts_migrate_once_into_any_schema(blank):
    await asyncio.gather(*(blank.migrate(queue_schema="jobs") for _ in range(4)))
    blank.submit("a")
    assert blank.value("SELECT count(*) FROM jobs.job") == 1
    with pytest.raises(ConfigurationError, match="THUMBNAILER_QUEUE_SCHEMA"):
        await blank.migrate()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("UPDATE pgboss.queue SET policy = 'stately'", "thumbnail-failed has the policy `stately`"),
        ("UPDATE pgboss.version SET version = 30", "version 30"),
        ("ALTER TABLE pgboss.job DROP heartbeat_on", "lacks heartbeat_on"),
        ("INSERT INTO thumbnailer.migrations VALUES (999)", "newer Thumbnailer"),
    ],
)
async def test_unusable_database_is_named(library, damage, words):
    library.sql(damage)
    with pytest.raises(ConfigurationError, match=words):
        await library.migrate()


def test_migrating_at_start_can_be_turned_off(blank):
    refused = blank.run("status", auto_migrate=False)
    assert refused.returncode == 2 and "thumbnailer migrate" in refused.stderr
    assert blank.run("migrate", auto_migrate=False).returncode == 0
    assert blank.run("status", auto_migrate=False).returncode == 0
