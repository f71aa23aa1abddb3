"""The routes that serve thumbnails. Each reads through the catalogue, which checks access."""

from functools import partial

from aiohttp import web

from ..access.tokens import Caller, Tokens
from ..database import Row
from ..library.catalogue import Catalogue
from . import inputs
from .images import NOT_READY, image_response, known_tags
from .models import Accepted, PictureRequest, ThumbnailRequest
from .responses import HttpError, json_response, not_found
from .waiting import Waiters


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
        known = known_tags(request)
        found = await self._waiters.read_until(
            partial(self._find, caller, id, asked, known),
            lambda found: bool(found["etag"]) or found["state"] == "failed",
            topics=[id],
            caller=caller,
            seconds=asked.wait,
        )
        if found["etag"]:
            return image_response(found["etag"], found["image"])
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
    return image_response(etag, None if known == "*" or etag in known else webp)
