"""The routes that serve pages. A page that is not cached is asked of a worker."""

from dataclasses import replace
from functools import partial

import psycopg
import structlog
from aiohttp import web

from .. import metrics
from ..access.links import FOR_PAGES
from ..access.tokens import Caller, Tokens
from ..database import DocumentPool, Row, describe
from ..errors import ErrorCode
from ..library import page_cache, pages
from ..library.catalogue import Catalogue
from ..library.pages import COUNT, MAX_REQUESTS, PageKey
from ..render.options import PAGE_SIZE
from ..settings import Settings
from . import inputs
from .images import EDITION, INCOMPLETE, NOT_READY, image_response, known_tags
from .models import (
    Accepted,
    LinkedPageRequest,
    NumberedPageRequest,
    PageOptions,
    Pages,
    PagesRequest,
)
from .openapi import PAGE_LINK
from .responses import HttpError, json_response, not_found, too_many_requests
from .waiting import Waiters

# A document whose thumbnail failed so has no pages either. After any other failure, some may be
# rendered.
WHOLE_FILE_CODES = (ErrorCode.SOURCE_MISSING, ErrorCode.ENCRYPTED)

log = structlog.get_logger()


class PageRoutes:
    def __init__(
        self,
        pool: DocumentPool,
        catalogue: Catalogue,
        tokens: Tokens,
        waiters: Waiters,
        settings: Settings,
    ) -> None:
        self._pool = pool
        self._catalogue = catalogue
        self._tokens = tokens
        self._waiters = waiters
        self._limit = settings.page_cache_limit
        self._serves_text = settings.serves_page_text
        metrics.PAGE_CACHE_LIMIT.set(self._limit)
        self._link_start = f"{(settings.public_url or '').rstrip('/')}{PAGE_LINK}?token="

    async def count(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        asked = inputs.parameters(request, PagesRequest)
        found = await self._settled(caller, PageKey(asked.id), "", asked.wait)
        link = self._link_start + self._tokens.links.signer(caller.subject, FOR_PAGES)(asked.id)
        count, outline = found["page_count"], found["outline"] or []
        body = Pages(count=count, outline=outline, incomplete=bool(found["incomplete"]), link=link)
        return json_response(body, 202, NOT_READY) if count is None else json_response(body)

    async def by_id(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        asked = inputs.parameters(request, NumberedPageRequest)
        return await self._answer(request, caller, asked.id, asked.n, asked)

    async def by_link(self, request: web.Request) -> web.Response:
        link = inputs.link_of(request, self._tokens, FOR_PAGES)
        asked = inputs.parameters(request, LinkedPageRequest)
        caller = Caller(link.subject, link.expires_at)
        return await self._answer(request, caller, link.document, asked.page, asked)

    async def _answer(
        self, request: web.Request, caller: Caller, id: str, number: int, asked: PageOptions
    ) -> web.Response:
        is_text = asked.format == "text"
        if is_text and self._limit and not self._serves_text:
            raise HttpError(404, "text_off", "The text of pages is off. Set THUMBNAILER_PAGE_TEXT.")
        size = PAGE_SIZE if is_text else pages.rounded_size(asked.size)
        key = PageKey(id, number, size, asked.format)
        found = await self._settled(caller, key, known_tags(request), asked.wait)
        if not found["etag"]:
            return json_response(Accepted(id=id, state="queued"), 202, NOT_READY)
        await self._note_view(caller, key, found)
        response = image_response(found["etag"], found["image"], key.image_format)
        response.headers[EDITION] = found["origin"]
        if found["incomplete"]:
            response.headers[INCOMPLETE] = "true"
        return response

    async def _settled(self, caller: Caller, key: PageKey, known: str, seconds: int) -> Row:
        if not self._limit:
            raise HttpError(404, "pages_off", "Pages are off. Set THUMBNAILER_PAGE_CACHE_BYTES.")
        id, is_first = key.document_id, True

        async def read() -> Row:
            nonlocal is_first
            found = await self._find_or_ask(caller, key, known)
            if is_first and key.number != COUNT:
                metrics.PAGE_CACHE_READS.labels("hit" if found["etag"] else "miss").inc()
            is_first = False
            return found

        return await self._waiters.read_until(
            read,
            partial(_is_there, key),
            topics=[id, (id, key.number), (id, COUNT)],
            caller=caller,
            seconds=seconds,
        )

    async def _find_or_ask(self, caller: Caller, key: PageKey, known: str) -> Row:
        if not (found := await self._catalogue.page(caller.subject, key, known)):
            raise not_found()
        if _is_there(key, found):
            return found
        if (count := found["page_count"]) is not None and key.number > count:
            raise HttpError(404, ErrorCode.NO_SUCH_PAGE, f"The last page is number {count}.")
        if found["state"] == "failed" and found["error_code"] in WHOLE_FILE_CODES:
            raise HttpError(422, found["error_code"], found["error_message"] or "")
        if not (refusal := await pages.ask(self._pool, key, caller.subject, self._limit)):
            return found
        if refusal["code"] == "too_many_requests":
            raise too_many_requests(f"You are already waiting for {MAX_REQUESTS} pages.")
        raise HttpError(422, refusal["code"], refusal["message"] or "")

    async def _note_view(self, caller: Caller, key: PageKey, found: Row) -> None:
        """Most views need neither of these steps, and the answer depends on neither."""
        try:
            if page_cache.is_worth_noting(found["age"], self._limit):
                await page_cache.note_use(self._pool, vars(key))
            if found["next_to_draw"] and found["image"]:
                ahead = replace(key, number=found["next_to_draw"])
                await pages.ask(self._pool, ahead, caller.subject, self._limit)
        except psycopg.Error as error:
            log.warning("view of a page not noted", cause=describe(error))


def _is_there(key: PageKey, found: Row) -> bool:
    return found["page_count" if key.number == COUNT else "etag"] is not None
