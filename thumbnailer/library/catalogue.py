"""Reads documents on behalf of a subject. Nothing here returns one that they may not view."""

import json
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pgboss_consumer.database import Pool, Row, load_queries

from ..access import Access
from .batching import Batcher
from .listing import Filter, Listing

QUERIES = load_queries(Path(__file__).with_name("catalogue.sql"))
READ_TIMEOUT = 4
# Where access is decided elsewhere, a listing can only ask about each document in turn.
SCAN_SECONDS = 2
END = 2**63 - 1


class Catalogue:
    def __init__(self, pool: Pool, access: Access, *, uses_grants: bool) -> None:
        self._pool = pool
        # Our own grants are checked by the query that reads, which saves a round trip.
        self._outside_access = None if uses_grants else access
        is_visible = QUERIES["is_granted"] if uses_grants else "true"
        to_asker = is_visible.format(subject="asked.subject")
        smallest, of_size = (
            QUERIES["pictures"].format(visible=to_asker, picture=QUERIES[picture])
            for picture in ("smallest_picture", "picture_of_size")
        )
        self._thumbnails = Batcher(partial(self._pictures, smallest))
        self._pictures_of_size = Batcher(partial(self._pictures, of_size))
        visible = is_visible.format(subject="%(subject)s::text")
        self._details = QUERIES["details"].format(visible=visible)
        self._listing = Listing(pool, visible if uses_grants else None)

    async def channel(self) -> str:
        """Where documents are announced as they settle."""
        [row] = await self._pool.fetch("SELECT thumbnailer.channel()")
        return str(row["channel"])

    async def thumbnail(
        self, subject: str, id: str, size: int | None, known_tags: str
    ) -> Row | None:
        """`webp` is None if there is none, or if its tag is in `known_tags` (quoted, or `*`)."""
        if not await self._viewable(subject, [id]):
            return None
        asked = {"subject": subject, "document": id, "size": size, "known": known_tags}
        return await (self._pictures_of_size if size else self._thumbnails).ask(asked)

    async def details(self, subject: str, ids: Sequence[str]) -> list[Row]:
        """In the order asked, without the missing and the hidden."""
        if not (viewable := await self._viewable(subject, ids)):
            return []
        parameters = {"subject": subject, "ids": viewable}
        rows = await self._pool.fetch(self._details, parameters, READ_TIMEOUT)
        found = {row["id"]: row for row in rows}
        return [found[id] for id in dict.fromkeys(ids) if id in found]

    async def page(
        self, subject: str, wanted: Filter, before: int, limit: int
    ) -> tuple[list[Row], int | None]:
        """The newest documents before a position, and the position to go on from, if any."""
        deadline = time.monotonic() + SCAN_SECONDS
        rows: list[Row] = []
        while time.monotonic() < deadline:
            ids, before = await self._listing.next(subject, wanted, before)
            rows += [it for it in await self.details(subject, ids) if it["state"] in wanted.states]
            if len(rows) > limit:
                return rows[:limit], rows[limit - 1]["position"]
            if not before:
                return rows, None
        return rows, before

    async def _pictures(self, query: str, asked: list[Row]) -> dict[int, Row]:
        numbered = json.dumps([each | {"place": place} for place, each in enumerate(asked)])
        rows = await self._pool.fetch(query, {"asked": numbered}, READ_TIMEOUT)
        return {row["place"]: row for row in rows}

    async def _viewable(self, subject: str, ids: Sequence[str]) -> list[str]:
        if self._outside_access:
            return list(await self._outside_access.viewable(subject, list(dict.fromkeys(ids))))
        return list(ids)
