"""The routes that change documents. All need the `manage` scope."""

from datetime import datetime
from functools import partial

from aiohttp import web

from ..access.tokens import Tokens
from ..library.changes import Changes, NoTenant, Submission
from ..library.stores import is_valid_key
from ..render.temporary import TemporaryCopy
from ..settings import Settings
from . import inputs
from .models import Accepted, AddRequest, DocumentPath, GrantPath, PutRequest, Update
from .responses import HttpError, invalid, json_response, not_found
from .uploads import Uploads


class ManageRoutes:
    def __init__(
        self, changes: Changes, tokens: Tokens, uploads: Uploads, settings: Settings
    ) -> None:
        self._changes = changes
        self._tokens = tokens
        self._settings = settings
        self._uploads = uploads

    async def put(self, request: web.Request) -> web.Response:
        caller = await inputs.manager_of(request, self._tokens)
        fields = inputs.parameters(request, PutRequest)
        submission = Submission(caller=caller.subject, **fields.model_dump())
        _refuse_a_part(request)
        if fields.source_key:
            self._check_key(request, fields.source_key)
            return await self._submit(request, submission, None)
        if fields.source_version:
            raise invalid("source_version", "can only be given with `source_key`")
        async with self._uploads.received(request) as upload:
            return await self._submit(request, submission, upload.content)

    async def add(self, request: web.Request) -> web.Response:
        caller = await inputs.manager_of(request, self._tokens)
        name = inputs.parameters(request, AddRequest).name
        _refuse_a_part(request)
        async with self._uploads.received(request) as upload:
            is_new, id, state = await self._changes.add(caller.subject, name, upload.content)
        return json_response(Accepted(id=id, state=state), 202 if is_new else 200)

    async def update(self, request: web.Request) -> web.Response:
        await inputs.manager_of(request, self._tokens)
        id = inputs.parameters(request, DocumentPath).id
        fields = await inputs.json_body(request, Update)
        precondition = partial(inputs.check_preconditions, request)
        if state := await self._changes.update(id, precondition, **fields.model_dump()):
            return json_response(Accepted(id=id, state=state))
        raise not_found()

    async def delete(self, request: web.Request) -> web.Response:
        await inputs.manager_of(request, self._tokens)
        id = inputs.parameters(request, DocumentPath).id
        await self._changes.remove(id, partial(inputs.check_preconditions, request))
        return web.Response(status=204)

    async def disown(self, request: web.Request) -> web.Response:
        await inputs.manager_of(request, self._tokens)
        try:
            if await self._changes.disown(inputs.parameters(request, DocumentPath).id):
                return web.Response(status=204)
        except NoTenant:
            raise HttpError(409, "no_tenant", "Give the document a tenant first.") from None
        raise not_found()

    async def retry(self, request: web.Request) -> web.Response:
        await inputs.manager_of(request, self._tokens)
        id = inputs.parameters(request, DocumentPath).id
        if retried := await self._changes.retry(id):
            return json_response(Accepted(id=id, state=retried[1]), 202)
        raise not_found()

    async def set_grant(self, request: web.Request) -> web.Response:
        await inputs.manager_of(request, self._tokens)
        path = inputs.parameters(request, GrantPath)
        if self._settings.access != "grants":
            detail = "Access is decided elsewhere (THUMBNAILER_ACCESS), so grants have no effect."
            raise HttpError(409, "grants_not_used", detail)
        if await self._changes.set_grant(path.id, path.subject, is_granted=request.method == "PUT"):
            return web.Response(status=204)
        raise not_found()

    def _check_key(self, request: web.Request, key: str) -> None:
        store = self._settings.source_store
        if not store:
            raise invalid("source_key", "needs THUMBNAILER_SOURCE_STORE to be set")
        is_in_bucket = store.startswith("s3:")
        if not (store.startswith("sql:") or is_valid_key(key, is_in_bucket=is_in_bucket)):
            raise invalid("source_key", "must be a path inside the store")
        if request.body_exists:
            raise invalid("source_key", "cannot be given together with a body")

    async def _submit(
        self, request: web.Request, submission: Submission, content: TemporaryCopy | None
    ) -> web.Response:
        def precondition(content_at: datetime | None) -> None:
            inputs.check_preconditions(request, content_at)
            if content_at and content and not content.size:
                raise invalid(
                    "body",
                    "is empty, and would erase the original. To change the name or owner, "
                    "use PATCH. To empty it, DELETE it first",
                )

        changed, state = await self._changes.submit(submission, content, precondition)
        return json_response(Accepted(id=submission.id, state=state), 202 if changed else 200)


def _refuse_a_part(request: web.Request) -> None:
    if "Content-Range" in request.headers:
        raise invalid("Content-Range", "is not supported. Send the whole file in one request")
