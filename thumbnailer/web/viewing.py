"""The routes that show documents. Each reads through the catalogue, which checks access."""

import asyncio
import re
import time
from contextlib import suppress
from urllib.parse import quote

from aiohttp import web

from pgboss_consumer.database import Row

from ..access.tokens import Caller, Tokens
from ..library.catalogue import END, STATES, Catalogue
from . import inputs
from .problems import Problem, not_found
from .waiting import Waiters

MAX_WAIT = 60
PAGE_SIZE = 50
# If-None-Match compares weakly, so a W/ before a tag makes no difference. Ours are hexadecimal.
OUR_TAG = re.compile(r'"[0-9a-f]{32}"')


class Viewing:
    def __init__(
        self, catalogue: Catalogue, tokens: Tokens, waiters: Waiters, public_url: str
    ) -> None:
        self._catalogue = catalogue
        self._tokens = tokens
        self._waiters = waiters
        self._public_url = public_url.rstrip("/")

    async def thumbnail(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens, or_link=True)
        id = inputs.path_value(request, "id")
        wait = min(inputs.query_number(request, "wait", 0, 86400, 0), MAX_WAIT)
        fallback = inputs.query_choice(request, "fallback", ["icon"])
        if caller.only_document not in (None, id):
            raise not_found()
        condition = ",".join(request.headers.getall("If-None-Match", ())).strip()
        known = "*" if condition == "*" else "".join(OUR_TAG.findall(condition))
        found = await (
            self._settled(caller, id, known, wait) if wait else self._find(caller, id, known)
        )

        if found["etag"]:
            return _image(found["etag"], found["webp"])
        if found["state"] != "failed":
            pending = {"id": id, "state": found["state"]}
            return web.json_response(pending, status=202, headers={"Retry-After": "1"})
        if not fallback:
            raise Problem(422, found["error_code"], found["error_message"] or "")
        from .icons import icon_for  # so that Pillow is loaded only where icons are used

        etag, webp = icon_for(found["format"], found["name"], found["error_code"] == "encrypted")
        return _image(etag, None if known == "*" or etag in known else webp)

    async def document(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        for row in await self._catalogue.details(
            caller.subject, [inputs.path_value(request, "id")]
        ):
            return web.json_response(self._described(row, caller))
        raise not_found()

    async def lookup(self, request: web.Request) -> web.Response:
        caller = await inputs.caller_of(request, self._tokens)
        rows = await self._catalogue.details(caller.subject, await inputs.lookup_ids(request))
        return web.json_response({"documents": [self._described(row, caller) for row in rows]})

    async def listing(self, request: web.Request) -> web.Response:
        caller = await inputs.manager_of(request, self._tokens)
        rows, after = await self._catalogue.page(
            caller.subject,
            inputs.query_choice(request, "state", STATES),
            inputs.query_number(request, "cursor", 0, END, END),
            inputs.query_number(request, "limit", 1, inputs.MAX_LOOKUP, PAGE_SIZE),
        )
        documents = [self._described(row, caller) for row in rows]
        return web.json_response({"documents": documents, "next": after and str(after)})

    async def _find(self, caller: Caller, id: str, known: str) -> Row:
        if found := await self._catalogue.thumbnail(caller.subject, id, known):
            return found
        raise not_found()

    async def _settled(self, caller: Caller, id: str, known: str, wait: float) -> Row:
        deadline = time.monotonic() + wait
        with self._waiters.watching(id) as woken:  # before looking, or a notice could slip by
            while True:
                found = await self._find(caller, id, known)
                time_left = deadline - time.monotonic()
                if (
                    found["etag"]
                    or found["state"] == "failed"
                    or time_left <= 0
                    or self._waiters.is_closing
                ):
                    return found
                with suppress(TimeoutError):
                    async with asyncio.timeout(time_left):
                        await woken.wait()
                woken.clear()
                if time.time() >= caller.expires_at:
                    raise inputs.bad_token()

    def _described(self, row: Row, caller: Caller) -> Row:
        token = self._tokens.link(caller.subject, row["id"])
        link = (
            f"{self._public_url}/v1/documents/{quote(row['id'], safe='')}/thumbnail?token={token}"
        )
        error = {"code": row["error_code"], "message": row["error_message"]}
        thumbnail = {name: row[name] for name in ("width", "height", "pages", "placeholder")}
        return {
            **{name: row[name] for name in ("id", "name", "state", "format")},
            "error": error if row["state"] == "failed" else None,
            # A page that is already open refetches an image only if its address changes.
            "thumbnail": row["etag"] and {"url": f"{link}&v={row['etag'][:8]}", **thumbnail},
            "link": link,
        }


def _image(etag: str, webp: bytes | None) -> web.Response:
    headers = {"ETag": f'"{etag}"', "Cache-Control": "private, no-cache"}
    if webp is None:
        return web.Response(status=304, headers=headers)
    return web.Response(body=webp, content_type="image/webp", headers=headers)
