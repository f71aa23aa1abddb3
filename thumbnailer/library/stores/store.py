from collections.abc import AsyncGenerator, Callable
from typing import NamedTuple, Protocol

from ...errors import ErrorCode, ThumbnailerError

STALL_TIMEOUT = 10

IsWanted = Callable[[str], bool]
"""Takes a key. If false for a folder, it is false for all within."""


class SourceMissing(ThumbnailerError):
    """The original is not there, or its key is not allowed."""

    def __init__(self, message: str = "The store has no file under this key.") -> None:
        super().__init__(ErrorCode.SOURCE_MISSING, message)


class Listed(NamedTuple):
    key: str
    version: str
    """Changes whenever the content does."""


class Skipped(NamedTuple):
    key: str
    reason: str


Listing = AsyncGenerator[Listed | Skipped, None]


def everything(_: str) -> bool:
    return True


class Target(Protocol):
    """Where a file's bytes go."""

    limit: int

    @property
    def size(self) -> int:
        """How much has been written."""

    def expect(self, size: int) -> None:
        """Takes the length of the whole file."""

    def write(self, data: bytes) -> None: ...


class Store(Protocol):
    """Each method raises `Unavailable` when it cannot tell, and never `SourceMissing` then."""

    stall_timeout: int
    """How long a copy may go without progress, in seconds."""
    has_ranges: bool
    """Whether a part of a file costs less than the whole. If not, `copy` is given no `part`."""

    async def check(self) -> None:
        """Raise unless the store answers."""

    async def copy(self, key: str, target: Target, part: range | None = None) -> None: ...

    async def require(self, key: str) -> None:
        """Raise `SourceMissing` unless the file is there."""

    def list(self, prefix: str, is_wanted: IsWanted = everything) -> Listing:
        """Yield the files in the folder `prefix`, or that one file, in constant memory."""

    async def close(self) -> None: ...


def is_valid_key(key: str) -> bool:
    """Whether a path stays under the store's root."""
    return "\0" not in key and not {"", ".", ".."} & set(key.split("/"))


def require_valid_key(key: str) -> None:
    if not is_valid_key(key):
        raise SourceMissing("The key is not a path inside the store.")
