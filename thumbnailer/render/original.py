"""One version of a stored file, read by ranges."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import NamedTuple, Self

from ..errors import Unavailable

# Most files are smaller than this, and so take one request.
HEAD_BYTES = 2**20


class Chunk(NamedTuple):
    """Some bytes of a file, with the size and version that the file had when they were read."""

    data: bytes
    file_size: int
    version: str


RangeReader = Callable[[range], AsyncGenerator[Chunk, None]]
"""Yields that range of a file, in at least one chunk. It may go on past the end of the range."""


class Original:
    """Never mixes two versions: once the file has changed, reading raises `Unavailable`."""

    def __init__(self, read_range: RangeReader, head: Chunk) -> None:
        self.head, self.size, self.version = head
        self._read_range = read_range

    @classmethod
    async def open(cls, read_range: RangeReader) -> Self:
        """Read the start of the file, and hold on to the version that it has now."""
        async with aclosing(read_range(range(HEAD_BYTES))) as chunks:
            original = cls(read_range, await anext(chunks))
            while len(original.head) < HEAD_BYTES and (chunk := await anext(chunks, None)):
                original.head += original._checked(chunk)
        return original

    async def stream(self, start: int, stop: int) -> AsyncGenerator[bytes, None]:
        """Yield the bytes from `start` up to `stop`, or up to the end of the file."""
        stop = min(stop, self.size)
        if data := self.head[start:stop]:
            yield data
            start += len(data)
        if start >= stop:
            return
        async with aclosing(self._read_range(range(start, stop))) as chunks:
            async for chunk in chunks:
                yield (data := self._checked(chunk)[: stop - start])
                if (start := start + len(data)) == stop:
                    return
        raise Unavailable("The store sent only a part of the original.")

    def _checked(self, chunk: Chunk) -> bytes:
        if (chunk.file_size, chunk.version) != (self.size, self.version):
            raise Unavailable("The original changed while it was read.")
        return chunk.data
