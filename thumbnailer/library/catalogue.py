"""Reads documents on behalf of a subject. Nothing here returns one that they may not view."""

from collections.abc import Sequence
from pathlib import Path

from psycopg import sql

from pgboss_consumer.database import Pool, Row, load_queries

from ..access import Access

QUERIES = load_queries(Path(__file__).with_name("catalogue.sql"))
STATES = ("pending", "queued", "processing", "ready", "failed")
READ_TIMEOUT = 4
SCAN_BATCH = 200
MAX_SCAN_BATCHES = 10
END = 2**63 - 1


class Catalogue:
    def __init__(self, pool: Pool, access: Access, *, uses_grants: bool) -> None:
        self._pool = pool
        # Our own grants are checked by the query that reads, which saves a round trip.
        self._outside_access = None if uses_grants else access
        visible = QUERIES["is_granted"] if uses_grants else "true"
        self._thumbnail = QUERIES["thumbnail"].format(visible=visible)
        self._details = QUERIES["details"].format(visible=visible)

    async def thumbnail(self, subject: str, id: str, known_tags: str) -> Row | None:
        """`webp` is None if there is none, or if its tag is in `known_tags` (quoted, or `*`)."""
        if not await self._admitted(subject, [id]):
            return None
        parameters = {"subject": subject, "id": id, "known": known_tags}
        rows = await self._pool.fetch(self._thumbnail, parameters, READ_TIMEOUT)
        return rows[0] if rows else None

    async def details(self, subject: str, ids: Sequence[str]) -> list[Row]:
        """In the order asked, without the missing and the hidden."""
        parameters = {"subject": subject, "ids": await self._admitted(subject, ids)}
        rows = await self._pool.fetch(self._details, parameters, READ_TIMEOUT)
        found = {row["id"]: row for row in rows}
        return [found[id] for id in dict.fromkeys(ids) if id in found]

    async def page(
        self, subject: str, state: str | None, before: int, limit: int
    ) -> tuple[list[Row], int | None]:
        """The newest documents before a position, and the position to go on from, if any."""
        in_state = sql.SQL("state = {}").format(state).as_string() if state else "true"
        query = QUERIES["newest"].format(in_state=in_state)
        rows: list[Row] = []
        for _ in range(MAX_SCAN_BATCHES):
            batch = await self._pool.fetch(query, {"before": before, "limit": SCAN_BATCH})
            rows += await self.details(subject, [each["id"] for each in batch])
            if len(rows) > limit:
                return rows[:limit], rows[limit - 1]["position"]
            if len(batch) < SCAN_BATCH:
                return rows, None
            before = batch[-1]["position"]
        return rows, before

    async def _admitted(self, subject: str, ids: Sequence[str]) -> list[str]:
        if self._outside_access:
            return list(await self._outside_access.viewable(subject, list(dict.fromkeys(ids))))
        return list(ids)
