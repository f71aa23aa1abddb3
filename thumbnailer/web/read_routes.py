"""The routes that describe documents. Each reads through the catalogue, which checks access."""

from functools import partial

from aiohttp import web

from ..access.tokens import Caller, Tokens
from ..database import Row
from ..library.catalogue import END, Catalogue
from ..library.listing import STATES, Filter
from . import inputs
from .models import (
    Document,
    DocumentPath,
    Documents,
    Failure,
    ListedDocument,
    ListRequest,
    Lookup,
    LookupRequest,
    Page,
    Picture,
    ThumbnailLink,
)
from .openapi import LINK
from .responses import json_response, not_found
from .waiting import Waiters


class ReadRoutes:
    def __init__(
        self, catalogue: Catalogue, tokens: Tokens, waiters: Waiters, public_url: str
    ) -> None:
        self._catalogue = catalogue
        self._tokens = tokens
        self._waiters = waiters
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
        seconds = inputs.parameters(request, LookupRequest).wait
        ids = (await inputs.json_body(request, Lookup)).ids
        ever_unfinished: set[str] = set()

        def has_one_settled(rows: list[Row]) -> bool:
            unfinished = {row["id"] for row in rows if row["state"] not in ("ready", "failed")}
            ever_unfinished.update(unfinished)
            return not unfinished or unfinished != ever_unfinished

        read = partial(self._catalogue.details, caller.subject, ids)
        rows = await self._waiters.read_until(
            read, has_one_settled, topics=ids, caller=caller, seconds=seconds
        )
        return json_response(Documents(documents=self._described(rows, caller)))

    async def listing(self, request: web.Request) -> web.Response:
        caller = await inputs.manager_of(request, self._tokens)
        asked = inputs.parameters(request, ListRequest)
        before = END if asked.cursor is None else asked.cursor
        wanted = Filter(asked.state or STATES, asked.q or "", asked.name or "")
        rows, after = await self._catalogue.listing(caller.subject, wanted, before, asked.limit)
        documents: list[ListedDocument] = [
            {**document, "sha256": row["content_hash"] and row["content_hash"].hex()}
            for row, document in zip(rows, self._described(rows, caller), strict=True)
        ]
        return json_response(Page(documents=documents, next=str(after) if after else None))

    def _described(self, rows: list[Row], caller: Caller) -> list[Document]:
        sign = self._tokens.links.signer(caller.subject)
        return [_document(row, self._link_start + sign(row["id"])) for row in rows]


def _document(row: Row, link: str) -> Document:
    has_failed = row["state"] == "failed"
    return {
        "id": row["id"],
        "name": row["name"],
        "state": row["state"],
        "format": row["format"],
        "created_at": row["created_at"],
        "updated_at": row["updated_at"],
        "error": _failure(row) if has_failed else None,
        "thumbnail": _thumbnail(row, link) if row["etag"] else None,
        "link": link,
    }


def _failure(row: Row) -> Failure:
    return {"code": row["error_code"], "message": row["error_message"] or ""}


def _thumbnail(row: Row, link: str) -> ThumbnailLink:
    # A page that is already open refetches an image only if its address changes.
    url = f"{link}&v={row['etag'][:8]}"
    sizes: list[Picture] = [{"url": url, "width": row["width"], "height": row["height"]}]
    for width, height, etag in row["previews"] or ():
        its_url = f"{link}&size={max(width, height)}&v={etag[:8]}"
        sizes.append({"url": its_url, "width": width, "height": height})
    return {
        "url": url,
        "width": row["width"],
        "height": row["height"],
        "pages": row["pages"],
        "placeholder": row["placeholder"],
        "incomplete": row["incomplete"],
        "sizes": sizes,
    }
