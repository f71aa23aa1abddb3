"""Where originals live when they are not in our table. We only ever read them."""

from pgboss_consumer.database import Pool

from ...errors import ConfigurationError
from .folder import EmptyFolder, FolderStore
from .function import FunctionStore
from .store import Listed, Skipped, SourceMissing, Store, Target, is_valid_key

__all__ = [
    "EmptyFolder",
    "Listed",
    "Skipped",
    "SourceMissing",
    "Store",
    "Target",
    "is_valid_key",
    "open_store",
]


def open_store(address: str | None, pool: Pool) -> Store | None:
    if address is None:
        return None
    if address.startswith("sql:"):
        return FunctionStore(pool, address.removeprefix("sql:"))
    if not address.startswith("s3://"):
        return FolderStore(address)
    try:
        from .s3 import S3Store
    except ImportError:
        raise ConfigurationError("An s3:// store needs the package's `s3` extra.") from None
    return S3Store(address)
