import asyncio
import errno
import os
import stat
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ...errors import Outage, Unavailable
from .store import (
    STALL_TIMEOUT,
    IsWanted,
    Listed,
    Listing,
    Skipped,
    SourceMissing,
    Target,
    everything,
    require_valid_key,
)

ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.ENXIO)
CHUNK_BYTES = 2**18
THREADS = 64


class EmptyFolder(Outage):
    """This is how a mount point looks while nothing is mounted on it."""

    def __init__(self) -> None:
        super().__init__("The store's folder is empty. Is it mounted?")


class FolderStore:
    stall_timeout = STALL_TIMEOUT
    has_ranges = True

    def __init__(self, root: str) -> None:
        self._root = root
        # A network mount can hang, and must take no other work's threads with it.
        self._threads = ThreadPoolExecutor(THREADS)

    async def check(self) -> None:
        await self._in_thread(self._check)

    async def copy(self, key: str, target: Target, part: range | None = None) -> None:
        await self._in_thread(lambda: self._read(key, target, part))

    async def require(self, key: str) -> None:
        await self._in_thread(lambda: self._read(key, None))

    async def list(self, prefix: str, is_wanted: IsWanted = everything) -> Listing:
        self._inside(prefix)
        for found in self._walk(prefix, is_wanted):
            yield found

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _in_thread(self, work: Callable[[], None]) -> None:
        await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def _check(self) -> None:
        try:
            with os.scandir(self._root) as entries:
                if not any(entries):
                    raise EmptyFolder
        except OSError as error:
            raise Outage(f"The store's folder cannot be read: {error.strerror}.") from None

    def _read(self, key: str, target: Target | None, part: range | None = None) -> None:
        """Open the file, and copy it if there is a target."""
        require_valid_key(key)
        try:
            with open(self._open(key), "rb") as source:
                if target:
                    target.expect(os.fstat(source.fileno()).st_size)
                    part = part or range(sys.maxsize)
                    source.seek(part.start)
                    while chunk := source.read(min(CHUNK_BYTES, part.stop - source.tell())):
                        target.write(chunk)
        except OSError as error:
            self._check()  # an absent store is an outage, not a million missing files
            # Look again, in case the store came back just before that check.
            if error.errno in ABSENT and not os.path.isfile(os.path.join(self._root, key)):
                raise SourceMissing from None
            raise Unavailable(f"The file cannot be read: {error.strerror}.") from None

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
            raise SourceMissing
        return place

    def _inside(self, key: str) -> Path:
        root = os.path.realpath(self._root)
        try:
            return Path(os.path.realpath(os.path.join(root, key))).relative_to(root)
        except ValueError:
            raise SourceMissing("The key is a link that leaves the store.") from None

    def _walk(self, key: str, is_wanted: IsWanted) -> Iterator[Listed | Skipped]:
        if key and not is_wanted(key):
            return
        path = os.path.join(self._root, key)
        try:
            if os.path.isdir(path):
                with os.scandir(path) as entries:
                    for entry in entries:
                        if not (entry.is_symlink() and os.path.isdir(entry)):  # which could loop
                            yield from self._walk(os.path.join(key, entry.name), is_wanted)
                return
            with suppress(SourceMissing):
                status = os.stat(
                    Path(self._root, self._inside(key)) if os.path.islink(path) else path
                )
                if stat.S_ISREG(status.st_mode):
                    yield Listed(key, f"{status.st_size}-{status.st_mtime_ns}")
        except OSError as error:
            if error.errno not in ABSENT:
                self._check()
                yield Skipped(key, f"it cannot be read ({error.strerror})")
