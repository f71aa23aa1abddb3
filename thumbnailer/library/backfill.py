"""`import`: queues the files that are in the store, and marks or removes those that have left.

It first compares the whole store with the library, and only then changes anything.
"""

import hashlib
import posixpath
import sqlite3
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from psycopg.errors import LockNotAvailable

from ..database import DocumentPool, Row, load_queries, with_retries
from ..errors import ConfigurationError, Unavailable
from ..identifiers import MAX_IDENTIFIER, MAX_NAME, is_storable
from .exclusions import is_clutter, is_excluded
from .inventory import Inventory
from .queues import BACKFILL_PRIORITY
from .stores import SkippedFile, Store, StoredFile, source_missing
from .vanished import WHOLE_STORE, Tally, folders_of

QUERIES = load_queries(Path(__file__).with_name("backfill.sql"))
BATCH = 250
SKIP_REASONS = {
    "id taken": "another document has this id",
    "locked": "an open transaction has locked its document",
}
# No import can tell a missing mount from deleted files, so only time shows that a file is gone.
DAYS_BEFORE_PRUNING = 30


def stable_id(key: str) -> str:
    """The key itself, shortened with its hash if it is too long for an id."""
    if len(key) <= MAX_IDENTIFIER:
        return key
    digest = hashlib.sha256(key.encode()).hexdigest()
    return f"{key[: MAX_IDENTIFIER - len(digest) - 1]}~{digest}"


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    prefix: str
    owner: str | None
    tenant: str | None = None
    exclude: Sequence[str] = ()
    prune: bool = False
    force: bool = False
    dry_run: bool = False
    queues: bool = True
    """If false, the documents are only registered, and wait until someone asks for them."""


class ImportListener(Protocol):
    def progressed(self, files: int) -> None: ...

    def changed(self, key: str, outcome: str) -> None: ...

    def skipped(self, key: str, reason: str) -> None: ...

    def held_back(self, folder: str, gone: int, documents: int) -> None:
        """So many of a folder's files are gone that their documents are left alone."""


class Backfill:
    def __init__(
        self, pool: DocumentPool, store: Store, options: ImportOptions, listener: ImportListener
    ) -> None:
        self._pool = pool
        self._store = store
        self._options = options
        self._listener = listener
        self._counts = Counter(queued=0, unchanged=0, skipped=0)
        self._tally = Tally()

    async def run(self) -> Counter[str]:
        """Count the `queued`, `unchanged`, `skipped`, `vanished`, `removed` and `held back`.

        Each batch commits alone.
        """
        try:
            with closing(Inventory()) as inventory:
                await self._list_files(inventory)
                await self._compare(inventory)
                suspect = self._suspect_folders()
                for batch in inventory.files(BATCH):
                    await self._submit(batch)
                for document in inventory.documents("back"):
                    await self._change(document, "queue_again", "queued")
                for document in inventory.documents("gone"):
                    if suspect.isdisjoint(folders_of(document["source_key"])):
                        await self._withdraw(document)
        except sqlite3.OperationalError as error:
            raise Unavailable(f"The list of files cannot be kept (TMPDIR): {error}.") from None
        return self._counts

    async def _list_files(self, inventory: Inventory) -> None:
        def is_wanted(key: str) -> bool:
            return not is_clutter(key) and not is_excluded(key, self._options.exclude)

        async for file in self._store.list(self._options.prefix, is_wanted):
            if isinstance(file, SkippedFile):
                self._skip(*file)
            elif is_storable(file.key, MAX_NAME):
                inventory.add_file(file)
            else:
                self._skip(file.key, f"its path is not UTF-8, or is over {MAX_NAME} characters")

    async def _compare(self, inventory: Inventory) -> None:
        async for document in self._documents():
            key = document["source_key"]
            is_listed = inventory.has_file(key)
            # An unlisted file may be new, or in a folder that could not be listed.
            if (exists := is_listed or await self._has_file(key)) is None:
                continue
            if not exists:
                inventory.add_document("gone", document)
            if not document["is_marked"]:
                self._tally.add(key, is_gone=not exists)
            # Submitting a listed file brings back only the document that has its id.
            elif exists and not (is_listed and _is_imported(document)):
                inventory.add_document("back", document)

    def _suspect_folders(self) -> set[str]:
        folders = [] if self._options.force else self._tally.suspect_folders()
        for folder in folders:
            gone, documents = self._tally.gone[folder], self._tally.documents[folder]
            if folder == WHOLE_STORE:
                raise ConfigurationError(
                    f"The files of {gone:,} of the {documents:,} documents under this prefix were "
                    "not found, so nothing was changed. Is the store right, and is all of it "
                    "mounted? If they are really gone, add --force."
                )
            self._counts["held back"] += gone
            self._listener.held_back(folder, gone, documents)
        return set(folders)

    async def _withdraw(self, document: Row) -> None:
        days = document["days_missing"]
        is_due = self._options.force or (days or 0) >= DAYS_BEFORE_PRUNING
        is_pruned = self._options.prune and is_due and _is_imported(document)
        # Submitting may have taken minutes, in which the file could have come back.
        if (is_pruned or days is None) and await self._has_file(document["source_key"]) is False:
            query, outcome = ("prune", "removed") if is_pruned else ("mark", "vanished")
            await self._change(document, query, outcome)

    async def _submit(self, batch: list[StoredFile]) -> None:
        parameters = {
            "ids": [stable_id(file.key) for file in batch],
            "names": [posixpath.basename(file.key) for file in batch],
            "keys": [file.key for file in batch],
            "versions": [file.version for file in batch],
            "owner": self._options.owner,
            "tenant": self._options.tenant,
            "priority": BACKFILL_PRIORITY,
            "queues": self._options.queues,
            "is_dry_run": self._options.dry_run,
        }
        for row in await self._fetch("submit", parameters):
            if reason := SKIP_REASONS.get(row["outcome"]):
                self._skip(row["key"], reason)
            else:
                is_waiting = row["outcome"] == "queued" and not self._options.queues
                self._count(row["key"], "registered" if is_waiting else row["outcome"])
        self._listener.progressed(len(batch))

    async def _documents(self) -> AsyncIterator[Row]:
        """Yield the documents whose key is under the prefix, whoever submitted them."""
        folder, after = f"{self._options.prefix}/".lstrip("/"), 0
        while rows := await self._fetch("in_store", {"after": after}):
            after = rows[-1]["position"]
            for row in rows:
                key = row["source_key"]
                if f"{key}/".startswith(folder) and not is_excluded(key, self._options.exclude):
                    yield row

    async def _has_file(self, key: str) -> bool | None:
        """None if the store cannot tell for this file. An outage ends the import."""
        try:
            return await self._store.has_file(key)
        except Unavailable as error:
            await self._store.check(may_be_empty=False)
            self._skip(key, f"it could not be looked for ({error.message.rstrip('.')})")
            return None

    async def _change(self, document: Row, query: str, outcome: str) -> None:
        error = source_missing()
        parameters = {"code": error.code, "message": error.message, "priority": BACKFILL_PRIORITY}
        try:
            if self._options.dry_run or await self._fetch(query, document | parameters):
                self._count(document["source_key"], outcome)
        except LockNotAvailable:
            self._skip(document["source_key"], SKIP_REASONS["locked"])

    async def _fetch(self, name: str, parameters: Row) -> list[Row]:
        query = QUERIES[name].format_map(QUERIES)
        return await with_retries(lambda: self._pool.fetch(query, parameters))

    def _count(self, key: str, outcome: str) -> None:
        self._counts[outcome] += 1
        if outcome != "unchanged":
            self._listener.changed(key, outcome)

    def _skip(self, key: str, reason: str) -> None:
        self._counts["skipped"] += 1
        self._listener.skipped(key, reason)


def _is_imported(document: Row) -> bool:
    """A document whose id is not its key was submitted by an application, and is not ours to
    remove.
    """
    return bool(document["id"] == stable_id(document["source_key"]))
