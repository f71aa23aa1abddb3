"""Reads as little of an original as its format allows."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import IO

from ..errors import Unavailable
from ..render import RangedFile
from .stores import Target
from .temporary import TemporaryCopy

# Most files are smaller, and so take one request.
FIRST_BYTES = 2**20

Copy = Callable[[Target, range | None], Awaitable[None]]


class Part:
    """Some of a file, in memory."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.whole_size = 0
        self.content = bytearray()

    @property
    def size(self) -> int:
        return len(self.content)

    def expect(self, size: int) -> None:
        self.whole_size = size

    def write(self, data: bytes) -> None:
        if self.size + len(data) > self.limit:
            raise Unavailable("The store sent more than the range that we asked for.")
        self.content += data


class Rest:
    """What follows the start of a file, added to a copy that has the start."""

    def __init__(self, copy: TemporaryCopy, whole_size: int) -> None:
        self.limit = copy.limit
        self._copy = copy
        self._start = copy.size
        self._whole_size = whole_size

    @property
    def size(self) -> int:
        return self._copy.size - self._start

    def expect(self, size: int) -> None:
        _require_unchanged(size, self._whole_size)

    def write(self, data: bytes) -> None:
        self._copy.write(data)


@asynccontextmanager
async def opened(
    copy: Copy, limit: int, *, has_ranges: bool
) -> AsyncIterator[IO[bytes] | RangedFile]:
    """A copy of the file; or for a video, which needs little of it, a way to read ranges."""

    async def read(start: int, size: int) -> bytes:
        await copy(part := Part(size), range(start, start + size))
        _require_unchanged(part.whole_size, first.whole_size)
        return bytes(part.content)

    first = Part(FIRST_BYTES)
    if has_ranges:
        await copy(first, range(FIRST_BYTES))
        ranged = RangedFile(first.whole_size, bytes(first.content[: RangedFile.HEAD_BYTES]), read)
        if first.size < first.whole_size and ranged.can_be_drawn:
            yield ranged
            return
    with TemporaryCopy(limit) as whole:
        whole.expect(first.whole_size)
        whole.write(bytes(first.content))
        if not has_ranges:
            await copy(whole, None)
        elif first.size < first.whole_size:
            await copy(Rest(whole, first.whole_size), range(first.size, first.whole_size))
            _require_unchanged(whole.size, first.whole_size)
        whole.file.seek(0)
        yield whole.file


def _require_unchanged(size: int, expected: int) -> None:
    if size != expected:
        raise Unavailable("The original changed while it was read.")
