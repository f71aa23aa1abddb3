"""`import`: queues the files that are in the store, and marks those that have left it."""

import hashlib
import posixpath
import sqlite3
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import closing
from pathlib import Path

from psycopg.errors import LockNotAvailable

from pgboss_consumer.database import Pool, Row, load_queries, with_retries

from ..errors import ErrorCode, Outage, Unavailable
from ..identifiers import MAX_IDENTIFIER, MAX_NAME, is_storable
from .queues import BACKFILL_PRIORITY
from .stores import Listed, Skipped, SourceMissing, Store

QUERIES = load_queries(Path(__file__).with_name("backfill.sql"))
BATCH = 250
SKIP_REASONS = {
    "id taken": "another document has this id",
    "locked": "an open transaction holds its document",
}


def stable_id(key: str) -> str:
    """The key itself, shortened with its hash if it is too long for an id."""
    if len(key) <= MAX_IDENTIFIER:
        return key
    digest = hashlib.sha256(key.encode()).hexdigest()
    return f"{key[: MAX_IDENTIFIER - len(digest) - 1]}~{digest}"


class Backfill:
    def __init__(
        self,
        pool: Pool,
        store: Store,
        owner: str,
        on_progress: Callable[[int], None],
        on_skip: Callable[[str, str], None],
    ) -> None:
        self._pool = pool
        self._store = store
        self._owner = owner
        self._on_progress = on_progress
        self._on_skip = on_skip
        self._counts = Counter(queued=0, unchanged=0, skipped=0)

    async def run(self, prefix: str) -> Counter[str]:
        """Count the `queued`, `unchanged`, `skipped` and `vanished`. Each batch commits alone."""
        # The keys that were listed. With no name, it spills to a temporary file as it grows.
        with closing(sqlite3.connect("")) as seen:
            try:
                seen.execute("CREATE TABLE keys (key TEXT PRIMARY KEY) WITHOUT ROWID")
                async for batch in self._batches(prefix):
                    await self._submit(batch)
                    seen.executemany("REPLACE INTO keys VALUES (?)", [[it.key] for it in batch])
                async for document in self._documents(prefix):
                    key = document["source_key"]
                    if not seen.execute("SELECT 1 FROM keys WHERE key = ?", [key]).fetchone():
                        await self._mark_if_vanished(document)
            except sqlite3.OperationalError as error:
                raise Outage(f"The list of keys cannot be kept (TMPDIR): {error}.") from None
        return self._counts

    async def _batches(self, prefix: str) -> AsyncIterator[list[Listed]]:
        batch: list[Listed] = []
        async for file in self._store.list(prefix):
            if isinstance(file, Skipped):
                self._skip(*file)
            elif is_storable(file.key, MAX_NAME):
                batch.append(file)
            else:
                self._skip(file.key, f"its path is not UTF-8, or is over {MAX_NAME} characters")
            if len(batch) == BATCH:
                yield batch
                batch = []
        yield batch

    async def _submit(self, batch: list[Listed]) -> None:
        parameters = {
            "ids": [stable_id(file.key) for file in batch],
            "names": [posixpath.basename(file.key) for file in batch],
            "keys": [file.key for file in batch],
            "versions": [file.version for file in batch],
            "owner": self._owner,
            "priority": BACKFILL_PRIORITY,
        }
        for row in await with_retries(lambda: self._pool.fetch(QUERIES["submit"], parameters)):
            if reason := SKIP_REASONS.get(row["outcome"]):
                self._skip(row["key"], reason)
            else:
                self._counts[row["outcome"]] += 1
        self._on_progress(len(batch))

    async def _documents(self, prefix: str) -> AsyncIterator[Row]:
        """Those that should have a file under the prefix, whoever submitted them."""
        folder, page = f"{prefix}/" if prefix else "", {"after": 0}
        while rows := await with_retries(lambda: self._pool.fetch(QUERIES["in_store"], page)):
            page["after"] = rows[-1]["position"]
            for row in rows:
                is_known_missing = row["error_code"] == ErrorCode.SOURCE_MISSING
                if f"{row['source_key']}/".startswith(folder) and not is_known_missing:
                    yield row

    async def _mark_if_vanished(self, document: Row) -> None:
        """Ask the store again: the file may be new, or in a folder that could not be listed."""
        key = document["source_key"]
        try:
            await self._store.require(key)
        except SourceMissing as error:
            marking = document | {"code": error.code, "message": error.message}
            try:
                marked = await with_retries(
                    lambda: self._pool.fetch(QUERIES["mark_vanished"], marking)
                )
                self._counts["vanished"] += len(marked)
            except LockNotAvailable:
                self._skip(key, SKIP_REASONS["locked"])
        except Unavailable as error:
            await self._store.check()  # an outage ends the import
            self._skip(key, f"it could not be looked for ({error.message.rstrip('.')})")

    def _skip(self, key: str, reason: str) -> None:
        self._counts["skipped"] += 1
        self._on_skip(key, reason)
