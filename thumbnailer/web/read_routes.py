"""The routes that describe documents. Each reads through the catalogue, which checks access."""

from aiohttp import web

from pgboss_consumer.database import Row

from ..access.tokens import Caller, Tokens
from ..library.catalogue import END, Catalogue
from ..library.listing import STATES, Filter
from . import inputs
from .models import (
    Document,
    DocumentPath,
    Documents,
    Failure,
    ListRequest,
    Lookup,
    Page,
    Picture,
    ThumbnailLink,
)
from .openapi import LINK
from .responses import json_response, not_found


class ReadRoutes:
    def __init__(self, catalogue: Catalogue, tokens: Tokens, public_url: str) -> None:
        self._catalogue = catalogue
        self._tokens = tokens
        self._link_start = f"{public_url.rstrip('/')}{LINK}?token="

    async def document(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        id = inputs.parameters(request, DocumentPath).id
        for document in self._described(
            await self._catalogue.details(caller.subject, [id]), caller
        ):
            return json_response(document)
        raise not_found()

    async def lookup(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        asked = await inputs.json_body(request, Lookup)
        rows = await self._catalogue.details(caller.subject, asked.ids)
        return json_response(Documents(documents=self._described(rows, caller)))

    async def listing(self, request: web.Request) -> web.Response:
        caller = await inputs.manager_of(request, self._tokens)
        asked = inputs.parameters(request, ListRequest)
        before = END if asked.cursor is None else asked.cursor
        wanted = Filter(asked.state or STATES, asked.q or "")
        rows, after = await self._catalogue.page(caller.subject, wanted, before, asked.limit)
        documents = self._described(rows, caller)
        return json_response(Page(documents=documents, next=str(after) if after else None))

    def _described(self, rows: list[Row], caller: Caller) -> list[Document]:
        sign = self._tokens.links.signer(caller.subject)
        return [_document(row, self._link_start + sign(row["id"])) for row in rows]


def _document(row: Row, link: str) -> Document:
    error = thumbnail = None
    if row["state"] == "failed":
        error = Failure(code=row["error_code"], message=row["error_message"] or "")
    if row["etag"]:
        # A page that is already open refetches an image only if its address changes.
        sizes = [Picture(**row, url=f"{link}&v={row['etag'][:8]}")] + [
            Picture(url=f"{link}&size={max(width, height)}&v={tag[:8]}", width=width, height=height)
            for width, height, tag in row["previews"] or ()
        ]
        thumbnail = ThumbnailLink(**row, url=sizes[0].url, sizes=sizes)
    return Document(**row, error=error, thumbnail=thumbnail, link=link)
