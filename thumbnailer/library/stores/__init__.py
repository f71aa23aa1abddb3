"""Where originals live when they are not in our table. We only ever read them."""

from ...database import DocumentPool
from ...errors import ConfigurationError
from .folder import FolderStore
from .function import FunctionStore
from .store import SkippedFile, Store, StoredFile, is_valid_key, source_missing

__all__ = ["SkippedFile", "Store", "StoredFile", "is_valid_key", "open_store", "source_missing"]


def open_store(address: str | None, pool: DocumentPool, max_file_bytes: int) -> Store | None:
    if address is None:
        return None
    if address.startswith("sql:"):
        return FunctionStore(pool, address.removeprefix("sql:"), max_file_bytes)
    if not address.startswith("s3://"):
        return FolderStore(address)
    try:
        from .s3 import S3Store
    except ImportError:
        raise ConfigurationError("An s3:// store needs the package's `s3` extra.") from None
    return S3Store(address, max_file_bytes)
