"""Turns whatever `render` is given into a descriptor that can only read it, or into ranges."""

import asyncio
import io
import os
import stat
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import IO

from .errors import ErrorCode, RenderError, SetupError, file_too_large
from .formats.registry import is_read_by_ranges


@dataclass(frozen=True)
class RangedFile:
    """A video or recording that is fetched piece by piece. `head` is its first `HEAD_BYTES`."""

    HEAD_BYTES = 2**16

    length: int
    head: bytes
    read: Callable[[int, int], Awaitable[bytes]]
    """Takes a start and a size."""

    @property
    def can_be_drawn(self) -> bool:
        """Other formats need the whole file."""
        return is_read_by_ranges(self.head)


Source = bytes | str | os.PathLike[str] | IO[bytes] | RangedFile

CHUNK_BYTES = 2**20


@asynccontextmanager
async def opened(source: Source, limit: int) -> AsyncIterator[int | RangedFile]:
    if isinstance(source, RangedFile):
        if not source.can_be_drawn:
            raise ValueError("only video and audio can be read by ranges")
        yield source
        return
    if isinstance(source, str | os.PathLike):
        file = _open_path(source)
    elif isinstance(source, bytes):
        _check_size(len(source), limit)
        file = await _copied(io.BytesIO(source), limit)
    # Having a descriptor is not enough: a gzip file's holds the compressed bytes.
    elif isinstance(getattr(source, "raw", source), io.FileIO) and source.seekable():
        source.flush()
        file = _read_only(source)
    else:
        file = await _copied(source, limit)
    try:
        status = os.fstat(file)
        if not stat.S_ISREG(status.st_mode):
            raise RenderError(ErrorCode.UNSUPPORTED, "This is not a regular file.")
        if status.st_size <= limit or not is_read_by_ranges(
            os.pread(file, RangedFile.HEAD_BYTES, 0)
        ):
            _check_size(status.st_size, limit)
        yield file
    finally:
        os.close(file)


def _open_path(path: str | os.PathLike[str]) -> int:
    try:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # or a pipe would block
    except OSError as error:
        message = f"The file cannot be opened: {error.strerror}."
        raise RenderError(ErrorCode.SOURCE_MISSING, message) from None


def _read_only(file: IO[bytes]) -> int:
    """The caller's own descriptor would let a decoder move its position, or write."""
    return _open_path(f"/dev/fd/{file.fileno()}")


async def _copied(stream: IO[bytes], limit: int) -> int:
    if stream.seekable():
        stream.seek(0)
    try:
        with tempfile.TemporaryFile() as copy:
            while chunk := await _next_chunk(stream):
                _check_size(copy.tell() + len(chunk), limit)
                copy.write(chunk)
            copy.flush()
            return _read_only(copy)
    except OSError as error:
        raise SetupError(f"A temporary file cannot be written: {error.strerror}.") from None


async def _next_chunk(stream: IO[bytes]) -> bytes:
    if isinstance(stream, io.BytesIO):
        return stream.read(CHUNK_BYTES)
    try:
        return await asyncio.to_thread(stream.read, CHUNK_BYTES)
    except (OSError, EOFError) as error:
        message = "The file cannot be read to its end."
        raise RenderError(ErrorCode.SOURCE_MISSING, message, cause=type(error).__name__) from None


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise file_too_large(limit)
    if not size:
        raise RenderError(ErrorCode.EMPTY, "The file is empty.")
