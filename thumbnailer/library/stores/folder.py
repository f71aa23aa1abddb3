import asyncio
import errno
import os
import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from ...errors import Unavailable
from .store import Listed, SourceMissing, SourceTooLarge, no_such_object, require_valid_key

ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.ENXIO)
CHUNK_BYTES = 2**20


class FolderStore:
    """File calls run in threads: a network mount can hang, and heartbeats must not."""

    def __init__(self, root: str) -> None:
        self._root = root

    async def check(self) -> None:
        try:
            await asyncio.to_thread(lambda: os.scandir(self._root).close())
        except OSError as error:
            raise _unreadable(error) from None

    async def copy(self, key: str, target: IO[bytes], limit: int) -> None:
        require_valid_key(key)
        try:
            await asyncio.to_thread(self._copy, key, target, limit)
        except OSError as error:
            if error.errno not in ABSENT:
                raise _unreadable(error) from None
            await self.check()  # an absent root is an outage, not a million missing files
            raise no_such_object() from None

    async def list(self, prefix: str) -> AsyncIterator[Listed]:
        try:
            self._inside(prefix)
            for listed in self._walk(prefix):
                yield listed
        except OSError as error:
            raise Unavailable(f"{error.filename} cannot be listed: {error.strerror}.") from None

    async def close(self) -> None:
        """Nothing stays open."""

    def _copy(self, key: str, target: IO[bytes], limit: int) -> None:
        with open(self._open(key), "rb") as source:
            if os.fstat(source.fileno()).st_size > limit:
                raise SourceTooLarge
            while chunk := source.read(CHUNK_BYTES):
                target.write(chunk)
                if target.tell() > limit:  # it is still growing
                    raise SourceTooLarge

    def _open(self, key: str) -> int:
        """Open a step at a time, following no link: one may have appeared since we looked."""
        steps = self._inside(key).parts
        place = os.open(self._root, os.O_RDONLY | os.O_DIRECTORY)
        for step in steps:
            parent = place
            try:
                place = os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
            finally:
                os.close(parent)
        if not stat.S_ISREG(os.fstat(place).st_mode):
            os.close(place)
            raise no_such_object()
        return place

    def _inside(self, key: str) -> Path:
        root = os.path.realpath(self._root)
        try:
            return Path(os.path.realpath(os.path.join(root, key))).relative_to(root)
        except ValueError:
            raise SourceMissing("The key is a link that leaves the store.") from None

    def _walk(self, key: str) -> Iterator[Listed]:
        path = os.path.join(self._root, key)
        if not os.path.isdir(path):
            with suppress(FileNotFoundError, SourceMissing):
                if os.path.islink(path) and not os.path.exists(Path(self._root, self._inside(key))):
                    return
                if stat.S_ISREG((status := os.stat(path)).st_mode):
                    yield Listed(key, f"{status.st_size}-{status.st_mtime_ns}")
            return
        with os.scandir(path) as entries:
            for entry in entries:
                if not (entry.is_symlink() and os.path.isdir(entry)):  # which could loop
                    yield from self._walk(os.path.join(key, entry.name))


def _unreadable(error: OSError) -> Unavailable:
    return Unavailable(f"The store's folder cannot be read: {error.strerror}.")
