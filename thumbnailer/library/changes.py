"""Changes to documents, for the API and the commands."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from psycopg.errors import LockNotAvailable

from .. import tracing
from ..database import HOLD_TIMEOUT, Connection, DocumentPool, Row, fetch_all, load_queries
from ..errors import Unavailable
from ..render.temporary import TemporaryCopy
from .listing import State
from .queues import UPLOAD_PRIORITY

Result = TypeVar("Result")
Precondition = Callable[[datetime | None], None]
"""Raises to refuse a change. It gets the time of the document's content, or None if there is no
document.
"""

QUERIES = load_queries(Path(__file__).with_name("changes.sql"))
PIECE_BYTES = 2**20
UPLOAD_TIMEOUT = 120
ERASE_BATCH = 100
# A batch of the largest originals takes a long time to delete.
ERASE_TIMEOUT = 600
LOCK_WAIT = 10
MAX_LOCK_PAUSE = 0.5


class DocumentLocked(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "An open transaction has locked this document. Try again when it has ended."
        )


class NoTenant(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class Submission:
    """An owner, name or tenant that is left out stays as it is. A new document is owned by the
    caller, and named by its id.
    """

    id: str
    caller: str
    owner: str | None = None
    name: str | None = None
    source_key: str | None = None
    source_version: str | None = None
    tenant: str | None = None
    priority: int = UPLOAD_PRIORITY
    start_after: datetime | None = None


class Changes:
    def __init__(self, pool: DocumentPool, lock_wait: float = LOCK_WAIT) -> None:
        self._pool = pool
        self._lock_wait = lock_wait

    async def submit(
        self, submission: Submission, content: TemporaryCopy | None, precondition: Precondition
    ) -> tuple[bool, State]:
        """Return whether anything changed, and the document's state."""
        digest = await asyncio.to_thread(_sha256, content) if content else None

        async def change(connection: Connection) -> tuple[bool, State]:
            old = await _lock(connection, submission.id, precondition)
            return await _store(connection, submission, old, content, digest)

        return await self._when_unlocked(change, _timeout_for(content))

    async def add(self, owner: str, name: str, content: TemporaryCopy) -> tuple[bool, str, State]:
        """Create a document, unless the owner has one of this name and content. Return whether it
        is new, its id and its state.
        """
        digest = await asyncio.to_thread(_sha256, content)
        new = Submission(id=secrets.token_hex(12), caller=owner, name=name)

        async def change(connection: Connection) -> tuple[bool, str, State]:
            await _ask(connection, "lock_addition", owner=owner, name=name)
            if same := await _ask(connection, "same", owner=owner, name=name, hash=digest):
                return False, same["id"], same["state"]
            _, state = await _store(connection, new, {}, content, digest)
            return True, new.id, state

        return await self._when_unlocked(change, _timeout_for(content))

    async def update(
        self,
        id: str,
        precondition: Precondition,
        *,
        name: str | None,
        owner: str | None,
        tenant: str | None,
    ) -> State | None:
        """Return the document's state, or None if there is no such document."""

        async def change(connection: Connection) -> State | None:
            if not await _lock(connection, id, precondition):
                return None
            await _ask(connection, "update", id=id, name=name, owner=owner, tenant=tenant)
            state: State = (await _ask(connection, "state", id=id))["state"]
            return state

        return await self._when_unlocked(change)

    async def disown(self, id: str) -> bool:
        """Return whether the document exists. Raise `NoTenant` if it would then be nobody's."""

        async def change(connection: Connection) -> bool:
            if document := await _ask(connection, "lock", id=id):
                if not document["tenant"]:
                    raise NoTenant
                await _ask(connection, "disown", id=id)
            return bool(document)

        return await self._when_unlocked(change)

    async def remove(self, id: str, precondition: Precondition = lambda _: None) -> bool:
        """Return whether the document existed."""

        async def change(connection: Connection) -> bool:
            if existed := bool(await _lock(connection, id, precondition)):
                await _ask(connection, "remove", id=id)
            return existed

        return await self._when_unlocked(change)

    async def remove_owned(self, owner: str) -> int:
        """Remove a batch of this owner's documents. Return how many, or 0 if none is left."""
        return await self._erase_batch("remove_owned", owner)

    async def remove_tenant(self, tenant: str) -> int:
        """Remove a batch of this tenant's documents. Return how many, or 0 if none is left."""
        return await self._erase_batch("remove_tenant", tenant)

    async def revoke_all(self, subject: str) -> int:
        """Revoke a batch of this subject's grants. Return how many, or 0 if none is left."""
        return await self._erase_batch("revoke_all", subject)

    async def retry(self, id: str) -> tuple[str, State] | None:
        """Return what was done and the document's state, or None if there is no such document."""

        async def change(connection: Connection) -> tuple[str, State] | None:
            if outcome := (await _ask(connection, "retry", id=id))["outcome"]:
                return outcome, (await _ask(connection, "state", id=id))["state"]
            return None

        return await self._when_unlocked(change)

    async def set_grant(self, id: str, subject: str, *, is_granted: bool) -> bool:
        """Return whether the document exists."""
        query = "grant" if is_granted else "revoke"
        row = await self._when_unlocked(partial(_ask, query=query, id=id, subject=subject))
        return bool(row["existed"])

    async def _erase_batch(self, query: str, subject: str) -> int:
        batch = partial(_ask, query=query, subject=subject, limit=ERASE_BATCH)
        return int((await self._when_unlocked(batch, ERASE_TIMEOUT))["count"])

    async def _when_unlocked(
        self, change: Callable[[Connection], Awaitable[Result]], timeout: float = HOLD_TIMEOUT
    ) -> Result:
        """Run a change. While its document is locked, try again without holding a connection
        meanwhile.
        """
        deadline, pause = time.monotonic() + self._lock_wait, 0.02
        while True:
            try:
                async with self._pool.transaction(timeout) as connection:
                    await _ask(connection, "begin", traceparent=tracing.current_traceparent())
                    result = await change(connection)
                    await _wait_for_locks(connection)
                    return result
            except LockNotAvailable:
                if time.monotonic() > deadline:
                    raise DocumentLocked from None
            await asyncio.sleep(pause)
            pause = min(pause * 2, MAX_LOCK_PAUSE)


async def _store(
    connection: Connection,
    submission: Submission,
    old: Row,
    content: TemporaryCopy | None,
    digest: bytes | None,
) -> tuple[bool, State]:
    id = submission.id
    fields = asdict(submission) | {
        "owner": submission.owner or old.get("owner", submission.caller),
        "name": submission.name or old.get("name", id),
        "hash": digest,
    }
    outcome = (await _ask(connection, "store", **fields))["outcome"]
    if not old and outcome != "created":
        # Someone else has just created the document. Start again, this time with theirs in view.
        raise LockNotAvailable
    await _wait_for_locks(connection)
    if content and not await fetch_all(connection, QUERIES["first_piece"], {"id": id}):
        await _write_pieces(connection, id, content)
    is_changed = outcome != "unchanged"
    is_changed |= (await _ask(connection, "queue_or_move", **fields))["is_changed"]
    return is_changed, (await _ask(connection, "state", id=id))["state"]


def _timeout_for(content: TemporaryCopy | None) -> float:
    return UPLOAD_TIMEOUT if content and content.size > PIECE_BYTES else HOLD_TIMEOUT


async def _wait_for_locks(connection: Connection) -> None:
    """Allow longer waits, once we have locked the document. Growing a table and committing a
    notification both take brief locks.
    """
    await connection.execute("SET LOCAL lock_timeout = '2s'")


async def _ask(connection: Connection, query: str, **parameters: object) -> Row:
    return next(iter(await fetch_all(connection, QUERIES[query], parameters)), {})


async def _lock(connection: Connection, id: str, precondition: Precondition) -> Row:
    document = await _ask(connection, "lock", id=id)
    precondition(document.get("content_at"))
    return document


def _sha256(content: TemporaryCopy) -> bytes:
    content.file.seek(0)
    return hashlib.file_digest(content.file, "sha256").digest()


async def _write_pieces(connection: Connection, id: str, content: TemporaryCopy) -> None:
    content.file.seek(0)
    for start in range(0, max(content.size, 1), PIECE_BYTES):
        piece = {"id": id, "start": start, "content": content.file.read(PIECE_BYTES)}
        await connection.execute(QUERIES["add_piece"], piece)
