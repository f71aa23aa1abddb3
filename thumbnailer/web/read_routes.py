"""The routes that show documents. Each reads through the catalogue, which checks access."""

import asyncio
import re
import time
from contextlib import suppress
from urllib.parse import quote

from aiohttp import web

from pgboss_consumer.database import Row

from .. import metrics
from ..access.tokens import Caller, InvalidToken, Tokens
from ..library.catalogue import END, Catalogue
from ..library.listing import STATES, Filter
from . import inputs
from .models import (
    MAX_WAIT,
    Accepted,
    Document,
    DocumentPath,
    Documents,
    Failure,
    ListRequest,
    Lookup,
    Page,
    Picture,
    ThumbnailLink,
    ThumbnailRequest,
)
from .responses import HttpError, json_response, not_found
from .waiting import Waiters

# If-None-Match compares weakly, so a W/ before a tag makes no difference. Ours are hexadecimal.
OUR_TAG = re.compile(r'"[0-9a-f]{32}"')


class ReadRoutes:
    def __init__(
        self, catalogue: Catalogue, tokens: Tokens, waiters: Waiters, public_url: str
    ) -> None:
        self._catalogue = catalogue
        self._tokens = tokens
        self._waiters = waiters
        self._public_url = public_url.rstrip("/")

    async def thumbnail(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens, or_link=True)
        asked = inputs.parameters(request, ThumbnailRequest)
        id, wait = asked.id, min(asked.wait, MAX_WAIT)
        if caller.only_document not in (None, id):
            raise not_found()
        condition = ",".join(request.headers.getall("If-None-Match", ())).strip()
        known = "*" if condition == "*" else "".join(OUR_TAG.findall(condition))
        found = await (
            self._settled(caller, asked, known, wait) if wait else self._find(caller, asked, known)
        )

        if found["etag"]:
            return _image(found["etag"], found["webp"])
        if found["state"] != "failed":
            return json_response(Accepted(id=id, state=found["state"]), 202, {"Retry-After": "1"})
        if not asked.fallback:
            raise HttpError(422, found["error_code"], found["error_message"] or "")
        from .icons import icon_for  # so that Pillow is loaded only where icons are used

        etag, webp = icon_for(found["format"], found["name"], found["error_code"] == "encrypted")
        return _image(etag, None if known == "*" or etag in known else webp)

    async def document(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        id = inputs.parameters(request, DocumentPath).id
        for row in await self._catalogue.details(caller.subject, [id]):
            return json_response(self._described(row, caller))
        raise not_found()

    async def lookup(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        asked = await inputs.json_body(request, Lookup)
        rows = await self._catalogue.details(caller.subject, asked.ids)
        return json_response(Documents(documents=[self._described(row, caller) for row in rows]))

    async def listing(self, request: web.Request) -> web.Response:
        caller = await inputs.manager_of(request, self._tokens)
        asked = inputs.parameters(request, ListRequest)
        before = END if asked.cursor is None else asked.cursor
        wanted = Filter(asked.state or STATES, asked.q or "")
        rows, after = await self._catalogue.page(caller.subject, wanted, before, asked.limit)
        documents = [self._described(row, caller) for row in rows]
        return json_response(Page(documents=documents, next=str(after) if after else None))

    async def _find(self, caller: Caller, asked: ThumbnailRequest, known: str) -> Row:
        if found := await self._catalogue.thumbnail(caller.subject, asked.id, asked.size, known):
            return found
        raise not_found()

    async def _settled(
        self, caller: Caller, asked: ThumbnailRequest, known: str, wait: float
    ) -> Row:
        deadline = time.monotonic() + wait
        with self._waiters.watching(asked.id) as woken:  # before looking, or a notice could slip by
            while True:
                found = await self._find(caller, asked, known)
                time_left = deadline - time.monotonic()
                if (
                    found["etag"]
                    or found["state"] == "failed"
                    or time_left <= 0
                    or self._waiters.is_closing
                ):
                    return found
                with suppress(TimeoutError), metrics.WAITING_REQUESTS.track_inprogress():
                    async with asyncio.timeout(time_left):
                        await woken.wait()
                woken.clear()
                if time.time() >= caller.expires_at:
                    raise InvalidToken("it expired during the wait")

    def _described(self, row: Row, caller: Caller) -> Document:
        token = self._tokens.link(caller.subject, row["id"])
        link = (
            f"{self._public_url}/v1/documents/{quote(row['id'], safe='')}/thumbnail?token={token}"
        )
        error = thumbnail = None
        if row["state"] == "failed":
            error = Failure(code=row["error_code"], message=row["error_message"] or "")
        if row["etag"]:
            # A page that is already open refetches an image only if its address changes.
            sizes = [Picture(**row, url=f"{link}&v={row['etag'][:8]}")] + [
                Picture(
                    url=f"{link}&size={max(width, height)}&v={tag[:8]}", width=width, height=height
                )
                for width, height, tag in row["previews"] or ()
            ]
            thumbnail = ThumbnailLink(**row, url=sizes[0].url, sizes=sizes)
        return Document(**row, error=error, thumbnail=thumbnail, link=link)


def _image(etag: str, webp: bytes | None) -> web.Response:
    headers = {"ETag": f'"{etag}"', "Cache-Control": "private, no-cache"}
    if webp is None:
        return web.Response(status=304, headers=headers)
    return web.Response(body=webp, content_type="image/webp", headers=headers)
