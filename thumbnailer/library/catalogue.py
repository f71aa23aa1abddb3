"""Reads documents on behalf of a subject. Nothing here returns one that they may not view."""

import json
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

import psycopg
import structlog

from ..access import Access, Action
from ..database import DocumentPool, Row, describe, load_queries
from ..errors import ErrorCode, Unavailable
from ..render import FORMATS, RENDERER_VERSION
from .batching import Batcher
from .listing import BATCH, Filter, Listing
from .pages import RELEASE, PageKey
from .queues import REFRESH_PRIORITY

QUERIES = load_queries(Path(__file__).with_name("catalogue.sql"))
READ_TIMEOUT = 4
# If access is decided elsewhere, a listing has to ask about each document in turn. After this long
# it returns what it has found so far.
SCAN_SECONDS = 2
END = 2**63 - 1
MAX_READS = 3

ReadRows = Callable[[list[str]], Awaitable[list[Row]]]

log = structlog.get_logger()


def _is_wanted(row: Row) -> bool:
    is_settled = row["state"] == "failed" and row["error_code"] != ErrorCode.FORBIDDEN
    return not (row["etag"] or is_settled)


def _is_outdated(row: Row) -> bool:
    """A file that an earlier version did not recognise may be of any format."""
    format = FORMATS.get(row["format"])
    newest = format.version if format else RENDERER_VERSION
    return row["judged_by"] is not None and bool(row["judged_by"] < newest)


class Catalogue:
    def __init__(self, pool: DocumentPool, access: Access, *, uses_grants: bool) -> None:
        self._pool = pool
        self._access = access
        # Our own grants are checked by the query that reads, which saves a round trip.
        self._uses_grants = uses_grants
        is_visible = QUERIES["is_granted"] if uses_grants else "true"
        to_asker = is_visible.format(subject="asked.subject")
        judged_by = QUERIES["judged_by"]
        cached = QUERIES["cached_pages"].format(release=RELEASE)

        def reader_of(picture: str, more: str) -> Batcher[Row, Row]:
            query = QUERIES["pictures"].format(
                visible=to_asker, picture=QUERIES[picture], more=more
            )
            query = query.format(cached=cached)
            return Batcher(partial(self._pictures, query))

        self._thumbnails = reader_of("smallest_picture", f", {judged_by}")
        self._pictures_of_size = reader_of("picture_of_size", f", {judged_by}")
        self._pages = reader_of("page", QUERIES["more_about_page"])
        visible = is_visible.format(subject="%(subject)s::text")
        self._details = QUERIES["details"].format(visible=visible, judged_by=judged_by)
        self._listing = Listing(pool, visible if uses_grants else None)

    async def channels(self) -> list[str]:
        """Return those on which finished and removed documents, and pages, are announced."""
        [row] = await self._pool.fetch("SELECT thumbnailer.channel()")
        return [row["channel"], f"{row['channel']}_pages"]

    async def thumbnail(
        self, subject: str, id: str, size: int | None, known_tags: str
    ) -> Row | None:
        """The row's `image` is None if there is no picture, or if its tag is in `known_tags`.

        `known_tags` holds quoted tags, or is `*`.
        """
        reader = self._pictures_of_size if size else self._thumbnails
        if row := await self._picture(
            reader, subject, id, "thumbnail", size=size, known=known_tags
        ):
            await self._note_views(subject, [row])
        return row

    async def page(self, subject: str, key: PageKey, known_tags: str) -> Row | None:
        """As `thumbnail`. A row with no picture has the count, if that is known."""
        which = {"number": key.number, "size": key.size, "image_format": key.image_format}
        return await self._picture(
            self._pages, subject, key.document_id, "pages", known=known_tags, **which
        )

    async def details(self, subject: str, ids: Sequence[str]) -> list[Row]:
        """Return the documents in the order asked, leaving out those that are missing or hidden."""
        rows = await self._details_of(subject, ids)
        await self._note_views(subject, rows)
        return rows

    async def listing(
        self, subject: str, wanted: Filter, before: int, limit: int
    ) -> tuple[list[Row], int | None]:
        """Return the newest documents before a position, and the position to go on from, if any."""
        deadline = time.monotonic() + SCAN_SECONDS
        rows: list[Row] = []
        are_most_hidden = False
        while time.monotonic() < deadline:
            ids, before = await self._listing.next(subject, wanted, before)
            if are_most_hidden:  # Asking twice about a few is quicker than reading them all.
                allowed = await self._access.viewable(subject, ids, "thumbnail")
                ids = [id for id in ids if id in allowed]
            found = await self._details_of(subject, ids) if ids else []
            are_most_hidden = not self._uses_grants and len(found) < BATCH / 10
            rows += filter(wanted.admits, found)
            if len(rows) > limit:
                return rows[:limit], rows[limit - 1]["position"]
            if not before:
                return rows, None
        return rows, before

    async def _details_of(self, subject: str, ids: Sequence[str]) -> list[Row]:
        async def read(ids: list[str]) -> list[Row]:
            parameters = {"subject": subject, "ids": ids}
            return await self._pool.fetch(self._details, parameters, READ_TIMEOUT)

        distinct = list(dict.fromkeys(ids))
        found = {
            row["id"]: row for row in await self._read_as(subject, distinct, "thumbnail", read)
        }
        return [found[id] for id in distinct if id in found]

    async def _note_views(self, subject: str, rows: list[Row]) -> None:
        """Move ahead those that have nothing to show yet, and queue those that are outdated. Most
        views need neither, and the answer depends on neither.
        """
        for query, is_due in ("refresh", _is_outdated), ("demand", _is_wanted):
            if not (due := {row["id"]: row for row in rows if is_due(row)}):
                continue
            parameters = {"ids": list(due), "subject": subject, "priority": REFRESH_PRIORITY}
            try:
                [answer] = await self._pool.fetch(QUERIES[query], parameters, READ_TIMEOUT)
            except psycopg.Error as error:
                log.warning("documents not moved ahead", cause=describe(error))
                return
            for row in (due[id] for id in answer["queued"] if due[id]["state"] == "failed"):
                row.update(state="queued", error_code=None, error_message=None)

    async def _picture(
        self, reader: Batcher[Row, Row], subject: str, id: str, action: Action, **asked: object
    ) -> Row | None:
        async def read(_: list[str]) -> list[Row]:
            row = await reader.ask({"subject": subject, "document": id, **asked})
            return [row] if row else []

        return next(iter(await self._read_as(subject, [id], action, read)), None)

    async def _pictures(self, query: str, asked: list[Row]) -> dict[int, Row]:
        numbered = json.dumps([question | {"place": place} for place, question in enumerate(asked)])
        rows = await self._pool.fetch(query, {"asked": numbered}, READ_TIMEOUT)
        return {row["place"]: row for row in rows}

    async def _read_as(
        self, subject: str, ids: list[str], action: Action, read: ReadRows
    ) -> list[Row]:
        """Return only content that was current for the whole time that the answer took.

        An answer can take seconds. Content from after it could reach a viewer who was revoked
        meanwhile, and content from before it could reach one who was let in after a redaction.
        """
        if self._uses_grants:
            return await read(ids)
        confirmed: list[Row] = []
        for _ in range(MAX_READS):
            rows = await read(ids)
            allowed = await self._access.viewable(subject, ids, action)
            rows = [row for row in rows if row["id"] in allowed]
            replaced = await self._replaced_since(rows)
            confirmed += [row for row in rows if row["id"] not in replaced]
            if not (ids := sorted(replaced)):
                return confirmed
        raise Unavailable("A document keeps changing while its permissions are checked.")

    async def _replaced_since(self, rows: list[Row]) -> set[str]:
        """The ids of those that have been given new content, or removed, since they were read."""
        if not rows:
            return set()
        read = {(row["id"], row["version"]) for row in rows}
        now = await self._pool.fetch(
            QUERIES["versions"], {"ids": [id for id, _ in read]}, READ_TIMEOUT
        )
        return {id for id, _ in read - {(row["id"], row["version"]) for row in now}}
