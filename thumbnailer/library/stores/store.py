from collections.abc import AsyncIterator
from typing import IO, NamedTuple, Protocol


class SourceMissing(Exception):
    """The original is not there, or its key is not allowed."""


class SourceTooLarge(Exception):
    """The original is over the limit, and was not downloaded."""


class Listed(NamedTuple):
    key: str
    version: str
    """Changes whenever the content does."""


class Store(Protocol):
    """Each method raises `Unavailable` during an outage."""

    async def check(self) -> None:
        """Raise unless the store answers."""

    async def copy(self, key: str, target: IO[bytes], limit: int) -> None: ...

    def list(self, prefix: str) -> AsyncIterator[Listed]:
        """Yield the files in the folder `prefix`, or that one file, in constant memory."""

    async def close(self) -> None: ...


def is_valid_key(key: str) -> bool:
    """Whether a path stays under the store's root."""
    return "\0" not in key and not {"", ".", ".."} & set(key.split("/"))


def require_valid_key(key: str) -> None:
    if not is_valid_key(key):
        raise SourceMissing("The key is not a path inside the store.")


def no_such_object() -> SourceMissing:
    return SourceMissing("The store has no file under this key.")
