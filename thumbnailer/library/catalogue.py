"""Reads documents on behalf of a subject. Nothing here returns one that they may not view."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from psycopg import sql

from pgboss_consumer.database import Pool, Row, load_queries

from ..access import Access

QUERIES = load_queries(Path(__file__).with_name("catalogue.sql"))
State = Literal["pending", "queued", "processing", "ready", "failed"]
STATES = get_args(State)
READ_TIMEOUT = 4
SCAN_BATCH = 200
# Where access is decided elsewhere, a listing can only ask about each document in turn.
SCAN_SECONDS = 2
END = 2**63 - 1


class Catalogue:
    def __init__(self, pool: Pool, access: Access, *, uses_grants: bool) -> None:
        self._pool = pool
        # Our own grants are checked by the query that reads, which saves a round trip.
        self._outside_access = None if uses_grants else access
        visible = QUERIES["is_granted"] if uses_grants else "true"
        self._thumbnail = QUERIES["thumbnail"].format(visible=visible)
        self._details = QUERIES["details"].format(visible=visible)

    async def channel(self) -> str:
        """Where documents are announced as they settle."""
        [row] = await self._pool.fetch("SELECT thumbnailer.channel()")
        return str(row["channel"])

    async def thumbnail(self, subject: str, id: str, known_tags: str) -> Row | None:
        """`webp` is None if there is none, or if its tag is in `known_tags` (quoted, or `*`)."""
        if not await self._viewable(subject, [id]):
            return None
        parameters = {"subject": subject, "id": id, "known": known_tags}
        rows = await self._pool.fetch(self._thumbnail, parameters, READ_TIMEOUT)
        return rows[0] if rows else None

    async def details(self, subject: str, ids: Sequence[str]) -> list[Row]:
        """In the order asked, without the missing and the hidden."""
        if not (viewable := await self._viewable(subject, ids)):
            return []
        parameters = {"subject": subject, "ids": viewable}
        rows = await self._pool.fetch(self._details, parameters, READ_TIMEOUT)
        found = {row["id"]: row for row in rows}
        return [found[id] for id in dict.fromkeys(ids) if id in found]

    async def page(
        self, subject: str, state: str | None, before: int, limit: int
    ) -> tuple[list[Row], int | None]:
        """The newest documents before a position, and the position to go on from, if any."""
        deadline = time.monotonic() + SCAN_SECONDS
        rows: list[Row] = []
        while time.monotonic() < deadline:
            batch = await self._candidates(subject, state, before)
            visible = await self.details(subject, [each["id"] for each in batch])
            rows += [row for row in visible if state in (None, row["state"])]
            if len(rows) > limit:
                return rows[:limit], rows[limit - 1]["position"]
            if len(batch) < SCAN_BATCH:
                return rows, None
            before = batch[-1]["position"]
        return rows, before

    async def _candidates(self, subject: str, state: str | None, before: int) -> list[Row]:
        """The next in this state or the subject's next: whichever batch reaches further back."""
        queries = [] if self._outside_access else [QUERIES["newest_granted"]]
        has_index = state not in (None, "ready")
        if has_index or not queries:
            in_state = sql.SQL("state = {}").format(state).as_string() if has_index else "true"
            queries.append(QUERIES["newest"].format(in_state=in_state))
        parameters = {"subject": subject, "before": before, "limit": SCAN_BATCH}
        batches = [await self._pool.fetch(query, parameters) for query in queries]
        return min(batches, key=lambda it: it[-1]["position"] if len(it) == SCAN_BATCH else 0)

    async def _viewable(self, subject: str, ids: Sequence[str]) -> list[str]:
        if self._outside_access:
            return list(await self._outside_access.viewable(subject, list(dict.fromkeys(ids))))
        return list(ids)
