"""The routes that serve pictures. Each reads through the catalogue, which checks access."""

import re
from functools import partial

from aiohttp import web

from ..access.tokens import Caller, Tokens
from ..database import Row
from ..library.catalogue import Catalogue
from . import inputs
from .models import Accepted, PictureRequest, ThumbnailRequest
from .responses import HttpError, json_response, not_found
from .waiting import Waiters

# If-None-Match compares weakly, so a W/ before a tag makes no difference. Our tags are hexadecimal.
OUR_TAG = re.compile(r'"[0-9a-f]{32}"')
NOT_READY = {"Retry-After": "1", "Cache-Control": "no-store"}


class PictureRoutes:
    def __init__(self, catalogue: Catalogue, tokens: Tokens, waiters: Waiters) -> None:
        self._catalogue = catalogue
        self._tokens = tokens
        self._waiters = waiters

    async def by_id(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        asked = inputs.parameters(request, ThumbnailRequest)
        return await self._answer(request, caller, asked.id, asked)

    async def by_link(self, request: web.Request) -> web.Response:
        link = inputs.link_of(request, self._tokens)
        asked = inputs.parameters(request, PictureRequest)
        return await self._answer(
            request, Caller(link.subject, link.expires_at), link.document, asked
        )

    async def _answer(
        self, request: web.Request, caller: Caller, id: str, asked: PictureRequest
    ) -> web.Response:
        condition = ",".join(request.headers.getall("If-None-Match", ())).strip()
        known = "*" if condition == "*" else "".join(OUR_TAG.findall(condition))
        found = await self._waiters.read_until(
            partial(self._find, caller, id, asked, known),
            lambda found: bool(found["etag"]) or found["state"] == "failed",
            ids=[id],
            caller=caller,
            seconds=asked.wait,
        )
        if found["etag"]:
            return _image(found["etag"], found["webp"])
        if asked.fallback:
            return _tile(found, known)
        if found["state"] == "failed":
            raise HttpError(422, found["error_code"], found["error_message"] or "")
        return json_response(Accepted(id=id, state=found["state"]), 202, NOT_READY)

    async def _find(self, caller: Caller, id: str, asked: PictureRequest, known: str) -> Row:
        if found := await self._catalogue.thumbnail(caller.subject, id, asked.size, known):
            return found
        raise not_found()


def _tile(document: Row, known: str) -> web.Response:
    # It is imported here so that Pillow is loaded only where icons are used.
    from .icons import icon_for

    is_locked = document["error_code"] == "encrypted"
    etag, webp = icon_for(document["format"], document["name"], is_locked)
    if document["state"] != "failed":
        return web.Response(body=webp, content_type="image/webp", headers=NOT_READY)
    return _image(etag, None if known == "*" or etag in known else webp)


def _image(etag: str, webp: bytes | None) -> web.Response:
    headers = {"ETag": f'"{etag}"', "Cache-Control": "private, no-cache"}
    if webp is None:
        return web.Response(status=304, headers=headers)
    return web.Response(body=webp, content_type="image/webp", headers=headers)
