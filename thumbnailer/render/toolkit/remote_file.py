"""A decoder's view of a file that is read by ranges."""

import io
import os

from ..messages import MAX_RANGE_BYTES, FileBytes, ReadRange
from .input_file import Ask

FIRST_RANGE_BYTES = 2**18


class RemoteFile(io.RawIOBase):
    """Asks the service for each range that is needed. Ranges grow while reading is sequential."""

    def __init__(self, head: bytes, length: int, ask: Ask) -> None:
        self._length, self._ask, self._position = length, ask, 0
        self._ranges = [(0, head)]

    def readinto(self, buffer: "memoryview | bytearray") -> int:  # type: ignore[override]
        if self._position >= self._length:
            return 0
        held = ((at, data) for at, data in self._ranges if at <= self._position < at + len(data))
        start, content = next(held, None) or self._fetch()
        piece = memoryview(content)[self._position - start :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._length)[whence])
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def _fetch(self) -> tuple[int, bytes]:
        start, last = self._ranges[-1]
        goes_on = self._position == start + len(last)
        size = min(max(FIRST_RANGE_BYTES, 2 * len(last) * goes_on), MAX_RANGE_BYTES)
        content = self._ask(ReadRange(start=self._position, size=size), FileBytes).payload
        self._ranges.append((self._position, content))
        return self._ranges[-1]
