"""The routes that change documents. All need the `manage` scope."""

from typing import IO

from aiohttp import web

from ..access.tokens import Tokens
from ..identifiers import MAX_IDENTIFIER, MAX_NAME
from ..library.changes import Changes
from ..library.stores import is_valid_key
from ..settings import Settings
from . import inputs
from .problems import Problem, invalid, not_found
from .uploads import Uploads


class Managing:
    def __init__(self, changes: Changes, tokens: Tokens, settings: Settings) -> None:
        self._changes = changes
        self._tokens = tokens
        self._settings = settings
        self._uploads = Uploads(settings.max_file_bytes)

    async def put(self, request: web.Request) -> web.Response:
        caller = await inputs.manager_of(request, self._tokens)
        fields = {
            "id": inputs.path_value(request, "id"),
            "caller": caller.subject,
            "owner": inputs.query_text(request, "owner", MAX_IDENTIFIER),
            **{
                name: inputs.query_text(request, name, MAX_NAME)
                for name in ("name", "source_key", "source_version")
            },
        }
        if key := fields["source_key"]:
            await self._check_key(request, key)
            return await self._submit(fields, None)
        if fields["source_version"]:
            raise invalid("source_version", "goes with `source_key`")
        async with self._uploads.received(request) as file:
            return await self._submit(fields, file)

    async def delete(self, request: web.Request) -> web.Response:
        await inputs.manager_of(request, self._tokens)
        await self._changes.call("remove", inputs.path_value(request, "id"))
        return web.Response(status=204)

    async def retry(self, request: web.Request) -> web.Response:
        await inputs.manager_of(request, self._tokens)
        id = inputs.path_value(request, "id")
        if state := await self._changes.retry(id):
            return web.json_response({"id": id, "state": state}, status=202)
        raise not_found()

    async def change_grant(self, request: web.Request) -> web.Response:
        await inputs.manager_of(request, self._tokens)
        id, subject = inputs.path_value(request, "id"), inputs.path_value(request, "subject")
        if self._settings.access != "grants":
            detail = "Access is decided elsewhere (THUMBNAILER_ACCESS), so grants have no effect."
            raise Problem(409, "grants_not_used", detail)
        is_grant = request.method == "PUT"
        if await self._changes.call("grant_view" if is_grant else "revoke_view", id, subject):
            return web.Response(status=204)
        raise not_found()

    async def _check_key(self, request: web.Request, key: str) -> None:
        store = self._settings.source_store
        if not store:
            raise invalid("source_key", "needs THUMBNAILER_SOURCE_STORE to be set")
        if not store.startswith("sql:") and not is_valid_key(key):
            raise invalid("source_key", "must be a path inside the store")
        if request.body_exists:
            raise invalid("source_key", "takes the place of a body")

    async def _submit(self, fields: dict[str, str | None], file: IO[bytes] | None) -> web.Response:
        changed, state = await self._changes.submit(fields, file)
        return web.json_response(
            {"id": fields["id"], "state": state}, status=202 if changed else 200
        )
