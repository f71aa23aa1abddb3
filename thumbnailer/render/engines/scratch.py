"""Folders in TMPDIR for Chromium and LibreOffice, which may hold a copy of a user's file.

A folder is locked for as long as its process lives, and the kernel unlocks it however that
process ends. So any process can tell which folders were left behind, and remove them.
"""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

PREFIX, SUFFIX = "thumbnailer-", ".scratch"


class ScratchFolder:
    def __init__(self, purpose: str) -> None:
        self._lock: int | None = None
        # Another process's sweep may remove the folder before we have locked it.
        while self._lock is None:
            self.path = Path(tempfile.mkdtemp(SUFFIX, f"{PREFIX}{purpose}-"))
            with suppress(FileNotFoundError, BlockingIOError):
                self._lock = _lock(self.path)

    def remove(self) -> None:
        if self._lock is not None:
            shutil.rmtree(self.path, ignore_errors=True)
            os.close(self._lock)
            self._lock = None


def sweep_scratch_folders() -> None:
    """Remove the folders whose processes have died."""
    with suppress(OSError):
        for path in list(Path(tempfile.gettempdir()).glob(f"{PREFIX}*{SUFFIX}")):
            with suppress(OSError):  # It is in use, or is another user's.
                lock = _lock(path)
                shutil.rmtree(path, ignore_errors=True)
                os.close(lock)


def _lock(folder: Path) -> int:
    """Return a descriptor that holds the lock. Raise `OSError` if the folder is taken or gone."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        folder.lstat()  # Whoever held the lock before us may have removed the folder.
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
