"""Files on their way in or out, kept in TMPDIR."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from ..errors import Outage
from ..render.errors import file_too_large

PROBE_BYTES = 2**18


class TemporaryCopy:
    """Has no name, so nothing is left on disk if this process is killed."""

    def __init__(self, limit: int) -> None:
        self.size = 0
        self.limit = limit
        with _as_outage():
            self.file = tempfile.TemporaryFile()  # noqa: SIM115 - see __exit__

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # it tries again to write what did not fit
            self.file.close()

    def expect(self, size: int) -> None:
        """Refuse a file that is over the limit, before it is read."""
        if size > self.limit:
            raise file_too_large(self.limit)

    def write(self, data: bytes) -> None:
        self.expect(self.size + len(data))
        with _as_outage():
            self.file.write(data)
            self.file.flush()
        self.size += len(data)


async def check_temporary_space() -> None:
    with TemporaryCopy(PROBE_BYTES) as probe:
        probe.write(bytes(PROBE_BYTES))


@contextmanager
def _as_outage() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Outage(f"A temporary file cannot be written (TMPDIR): {error.strerror}.") from None
