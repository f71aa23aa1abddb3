"""`import`: queues the files that are in the store, and marks or removes those that have left."""

import hashlib
import posixpath
import sqlite3
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from psycopg.errors import LockNotAvailable

from pgboss_consumer.database import Pool, Row, load_queries, with_retries

from ..errors import ConfigurationError, ErrorCode, Outage, Unavailable
from ..identifiers import MAX_IDENTIFIER, MAX_NAME, is_storable
from .exclusions import is_clutter, is_excluded
from .queues import BACKFILL_PRIORITY
from .stores import Listed, Skipped, SourceMissing, Store

QUERIES = load_queries(Path(__file__).with_name("backfill.sql"))
BATCH = 250
SKIP_REASONS = {
    "id taken": "another document has this id",
    "locked": "an open transaction holds its document",
}
# In a small folder, most of the files may well go at once.
FEW_TO_PRUNE = 10


def stable_id(key: str) -> str:
    """The key itself, shortened with its hash if it is too long for an id."""
    if len(key) <= MAX_IDENTIFIER:
        return key
    digest = hashlib.sha256(key.encode()).hexdigest()
    return f"{key[: MAX_IDENTIFIER - len(digest) - 1]}~{digest}"


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    prefix: str
    owner: str
    exclude: Sequence[str] = ()
    prune: bool = False
    force: bool = False
    dry_run: bool = False


class Backfill:
    def __init__(
        self,
        pool: Pool,
        store: Store,
        options: ImportOptions,
        on_progress: Callable[[int], None],
        on_change: Callable[[str, str], None],
        on_skip: Callable[[str, str], None],
    ) -> None:
        self._pool = pool
        self._store = store
        self._options = options
        self._on_progress = on_progress
        self._on_change = on_change
        self._on_skip = on_skip
        self._counts = Counter(queued=0, unchanged=0, skipped=0)

    async def run(self) -> Counter[str]:
        """Count the `queued`, `unchanged`, `skipped`, `vanished` and `removed`.

        Each batch commits alone.
        """
        # The keys that were listed. With no name, it spills to a temporary file as it grows.
        with closing(sqlite3.connect("")) as seen:

            def was_listed(key: str) -> bool:
                return bool(seen.execute("SELECT 1 FROM keys WHERE key = ?", [key]).fetchone())

            try:
                seen.execute("CREATE TABLE keys (key TEXT PRIMARY KEY) WITHOUT ROWID")
                async for batch in self._batches():
                    await self._submit(batch)
                    seen.executemany("REPLACE INTO keys VALUES (?)", [[it.key] for it in batch])
                if self._options.prune and not self._options.force:
                    await self._refuse_to_empty(was_listed)
                async for document in self._documents():
                    if not was_listed(document["source_key"]):
                        await self._withdraw_if_vanished(document)
            except sqlite3.OperationalError as error:
                raise Outage(f"The list of keys cannot be kept (TMPDIR): {error}.") from None
        return self._counts

    def _is_wanted(self, key: str) -> bool:
        return not is_clutter(key) and not is_excluded(key, self._options.exclude)

    async def _batches(self) -> AsyncIterator[list[Listed]]:
        batch: list[Listed] = []
        async for file in self._store.list(self._options.prefix, self._is_wanted):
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
            "owner": self._options.owner,
            "priority": BACKFILL_PRIORITY,
            "is_dry_run": self._options.dry_run,
        }
        for row in await self._fetch("submit", parameters):
            if reason := SKIP_REASONS.get(row["outcome"]):
                self._skip(row["key"], reason)
            else:
                self._count(row["key"], row["outcome"])
        self._on_progress(len(batch))

    async def _documents(self) -> AsyncIterator[Row]:
        """Those that should have a file under the prefix, whoever submitted them."""
        folder, after = f"{self._options.prefix}/".lstrip("/"), 0
        while rows := await self._fetch("in_store", {"after": after}):
            after = rows[-1]["position"]
            for row in rows:
                key = row["source_key"]
                if f"{key}/".startswith(folder) and not is_excluded(key, self._options.exclude):
                    yield row

    async def _refuse_to_empty(self, was_listed: Callable[[str], bool]) -> None:
        """A wrong bucket, or a folder with nothing mounted on it, looks like deleted files."""
        listed = unlisted = 0
        async for document in self._documents():
            if _is_imported(document) and not is_clutter(key := document["source_key"]):
                is_listed = was_listed(key)
                listed, unlisted = listed + is_listed, unlisted + (not is_listed)
        if unlisted > listed and (unlisted > FEW_TO_PRUNE or not listed):
            raise ConfigurationError(
                f"{unlisted:,} of the {listed + unlisted:,} imported files under this prefix were "
                "not found, so nothing was removed. Is the store right, and all of it mounted? "
                "If they are really gone, add --force."
            )

    async def _withdraw_if_vanished(self, document: Row) -> None:
        """Ask the store again: the file may be new, or in a folder that could not be listed."""
        key, is_pruned = document["source_key"], self._options.prune and _is_imported(document)
        if document["error_code"] == ErrorCode.SOURCE_MISSING and not is_pruned:
            return
        try:
            await self._store.require(key)
        except SourceMissing as error:
            query, outcome = ("prune", "removed") if is_pruned else ("mark_vanished", "vanished")
            failure = {"code": error.code, "message": error.message}
            try:
                if self._options.dry_run or await self._fetch(query, document | failure):
                    self._count(key, outcome)
            except LockNotAvailable:
                self._skip(key, SKIP_REASONS["locked"])
        except Unavailable as error:
            await self._store.check()  # an outage ends the import
            self._skip(key, f"it could not be looked for ({error.message.rstrip('.')})")

    async def _fetch(self, name: str, parameters: Row) -> list[Row]:
        query = QUERIES[name].format_map(QUERIES)
        return await with_retries(lambda: self._pool.fetch(query, parameters))

    def _count(self, key: str, outcome: str) -> None:
        self._counts[outcome] += 1
        if outcome != "unchanged":
            self._on_change(key, outcome)

    def _skip(self, key: str, reason: str) -> None:
        self._counts["skipped"] += 1
        self._on_skip(key, reason)


def _is_imported(document: Row) -> bool:
    """One that an application submitted under an id of its own is that application's to remove."""
    return bool(document["id"] == stable_id(document["source_key"]))
