import pytest
from hypothesis import given
from hypothesis import strategies as st

from thumbnailer.errors import Unavailable
from thumbnailer.render import original as module
from thumbnailer.render.original import Chunk, Original


def reader_of(versions, chunk_size=3):
    """Each read sees the next of these contents, or the last. It runs on to the end of the file."""

    async def read(wanted):
        content = versions.pop(0) if len(versions) > 1 else versions[0]
        for start in range(wanted.start, len(content) or 1, chunk_size):
            yield Chunk(content[start : start + chunk_size], len(content), content.hex())

    return read


async def bytes_of(original, start=0, stop=99):
    return b"".join([data async for data in original.stream(start, stop)])


@pytest.fixture(autouse=True, scope="module")
def short_head():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "HEAD_BYTES", 4)
        yield


@given(st.binary(max_size=30), st.integers(0, 35), st.integers(0, 35), st.integers(1, 40))
async def test_any_range_is_read_exactly(content, start, stop, chunk_size):
    original = await Original.open(reader_of([content], chunk_size))
    assert original.size == len(content)
    assert await bytes_of(original, start, stop) == content[start:stop]


@pytest.mark.parametrize("replacement", [b"b" * 20, b"a" * 21])
async def test_two_versions_are_never_mixed(replacement):
    original = await Original.open(reader_of([b"a" * 20, replacement]))
    with pytest.raises(Unavailable, match="changed"):
        await bytes_of(original)


async def test_short_read_is_not_taken_for_the_whole_file():
    async def read(wanted):
        yield Chunk(b"abcd", 20, "1")

    with pytest.raises(Unavailable, match="only a part"):
        await bytes_of(await Original.open(read))
