"""Keeps the cached pages within their limit, by dropping those that were used least recently."""

from collections import defaultdict
from pathlib import Path

from psycopg.errors import LockNotAvailable

from ..database import Connection, DocumentPool, Pool, Row, fetch_all, load_queries

QUERIES = load_queries(Path(__file__).with_name("page_cache.sql"))
# What a row and its index entries take, beside the picture.
ROW_BYTES = 512
MAX_EVICTIONS = 1000
SCAN_TIMEOUT = 120


def bytes_for(image: bytes | None) -> int:
    # PostgreSQL's own chunks and their index add about a twentieth.
    return ROW_BYTES + len(image or b"") * 21 // 20


def is_worth_noting(age: int, limit: int) -> bool:
    """Whether to record a view of a page that has had this many bytes added since its last.

    A page that is far from being dropped needs no record, so most views write nothing.
    """
    return age > limit // 4


async def add(connection: Connection, columns: Row, limit: int) -> None:
    """Store a row of `pages`, in the caller's transaction. Columns that are left out are null."""
    own = bytes_for(columns.get("image") or columns.get("outline", "").encode())
    if not await _make_room(connection, limit - own):
        raise LockNotAvailable  # An open transaction is deleting the pages that fill the cache.
    await connection.execute(QUERIES["add"], defaultdict(lambda: None, columns, bytes=own))


async def size(pool: Pool) -> int:
    [row] = await pool.fetch(QUERIES["size"])
    return int(row["bytes"])


async def note_use(pool: DocumentPool, key: Row) -> None:
    await pool.fetch(QUERIES["note_use"], key)


async def clean(pool: DocumentPool) -> None:
    """Delete the pages that can no longer be found, and take account of all that have gone."""
    async with pool.transaction(SCAN_TIMEOUT) as connection:
        await connection.execute(QUERIES["drop_stale"])
    async with pool.transaction(SCAN_TIMEOUT) as connection:
        await connection.execute(QUERIES["lock"])
        await connection.execute(QUERIES["recount"])


async def shrink_to(pool: DocumentPool, limit: int) -> None:
    """Apply a limit that may have been lowered."""
    while True:
        async with pool.transaction(SCAN_TIMEOUT) as connection:
            [cache] = await fetch_all(connection, QUERIES["lock"])
            if not (cache["bytes"] > limit and await _evict(connection, cache["bytes"] - limit)):
                return


async def _make_room(connection: Connection, most: int) -> bool:
    """Lock the cache, and bring it down to this many bytes. Return whether that worked."""
    [cache] = await fetch_all(connection, QUERIES["lock"])
    excess = cache["bytes"] - most
    while excess > 0 and (freed := await _evict(connection, excess)):
        excess -= freed
    if excess > 0:
        [cache] = await fetch_all(connection, QUERIES["recount"])
        return bool(cache["bytes"] <= most)
    return True


async def _evict(connection: Connection, excess: int) -> int:
    most_rows = min(excess // ROW_BYTES + 1, MAX_EVICTIONS)
    [row] = await fetch_all(connection, QUERIES["evict"], {"excess": excess, "limit": most_rows})
    return int(row["freed"])
