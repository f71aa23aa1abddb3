"""Copies of files in TMPDIR, and whether it has room for them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from .errors import ErrorCode, RenderError, SetupError, file_too_large, in_units

PROBE_BYTES = 2**18


class TemporaryCopy:
    """The file has no name, so nothing is left on disk if this process is killed."""

    def __init__(self, limit: int) -> None:
        self.size = 0
        self._limit = limit
        with _blaming_tmpdir():
            self.file = tempfile.TemporaryFile()  # noqa: SIM115 - closed by __exit__

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # Closing tries again to write whatever did not fit.
            self.file.close()

    def expect(self, size: int) -> None:
        """Refuse a file that is over the limit or will not fit, before any of it is read."""
        self._check_limit(size)
        require_room(size)

    def write(self, data: bytes) -> None:
        self._check_limit(self.size + len(data))
        with _blaming_tmpdir():
            self.file.write(data)
            self.file.flush()
        self.size += len(data)

    def _check_limit(self, size: int) -> None:
        if size > self._limit:
            raise file_too_large(self._limit)


def require_room(size: int) -> None:
    """Raise `too_large` if TMPDIR can never hold this much, or `SetupError` if it cannot now."""
    with _blaming_tmpdir():
        space = shutil.disk_usage(tempfile.gettempdir())
    if not space.total:  # A tmpfs with no size limit reports zero for everything.
        return
    needed = f"The file needs {in_units(size)} of temporary space"
    if size > space.total:
        message = f"{needed}, and all of TMPDIR is {in_units(space.total)}."
        raise RenderError(ErrorCode.TOO_LARGE, message)
    if size > space.free:
        raise SetupError(f"No space left in TMPDIR. {needed}.")


async def check_temporary_space() -> None:
    with TemporaryCopy(PROBE_BYTES) as probe:
        probe.write(bytes(PROBE_BYTES))


@contextmanager
def _blaming_tmpdir() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"A temporary file cannot be written (TMPDIR): {error.strerror}."
        raise SetupError(message) from None
