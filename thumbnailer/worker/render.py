"""A render job: checkpoint, render, publication."""

import time

import psycopg
import structlog

from pgboss_consumer import Claim, JobDeferred, JobFailed, with_retries
from pgboss_consumer.database import Connection

from .. import metrics
from ..errors import Unavailable
from ..library import lifecycle
from ..library.lifecycle import Document
from ..library.originals import Originals
from ..library.stores import SourceMissing, SourceTooLarge
from ..render import RENDERER_VERSION, ErrorCode, Renderer, RenderError, Thumbnail
from ..render.errors import file_too_large
from ..services import Services
from .payload import document_id

RETRIED = (ErrorCode.CRASHED, ErrorCode.UNAVAILABLE)
BUSY_DELAY = 5

log = structlog.get_logger()


class RenderHandler:
    def __init__(self, services: Services, renderer: Renderer) -> None:
        self._services = services
        self._renderer = renderer
        self._originals = Originals(services.pool, services.store, renderer.options.max_file_bytes)

    async def __call__(self, claim: Claim) -> None:
        metrics.QUEUE_WAIT_SECONDS.observe(max(0, claim.waited))
        id = document_id(claim)
        if id is None:
            log.warning("job has no documentId")
            raise JobFailed({"message": "The payload has no valid documentId."}, is_permanent=True)
        try:
            document = await with_retries(lambda: self._checkpoint(id, claim), lock_attempts=1)
            if document:
                thumbnail = await self._render(document)
                await with_retries(lambda: self._publish(document, thumbnail, claim))
        except psycopg.errors.LockNotAvailable:
            # An application's open transaction has the document. The others need not wait.
            raise JobDeferred(BUSY_DELAY) from None
        except Unavailable as error:
            raise _failure(RenderError(ErrorCode.UNAVAILABLE, str(error)), claim) from None
        except RenderError as error:
            raise _failure(error, claim) from None

    async def note_return(
        self, connection: Connection, claim: Claim, failure: JobFailed | None
    ) -> None:
        if id := document_id(claim):
            output = failure.output if failure and "code" in failure.output else {}
            await lifecycle.note_return(
                connection, id, claim.id, output.get("code"), output.get("message")
            )

    async def _checkpoint(self, id: str, claim: Claim) -> Document | None:
        async with self._services.pool.transaction() as connection:
            document = await self._lock(connection, id, claim)
            if not document or not (document.is_own_job or document.may_adopt):
                await self._skip(connection, claim)
                return None
            await self._services.jobs.verify(connection, claim)
            await lifecycle.begin(connection, document, claim)
            try:
                await self._require_owner_access(connection, document)
                return document
            except RenderError as error:
                # Commit first: a failure counts only for a job that the document has adopted.
                refusal = error
        raise refusal

    async def _render(self, document: Document) -> Thumbnail:
        start = time.perf_counter()
        try:
            try:
                original = await with_retries(lambda: self._originals.fetch(document))
            except SourceMissing as error:
                raise RenderError(ErrorCode.SOURCE_MISSING, str(error)) from None
            except SourceTooLarge:
                raise file_too_large(self._renderer.options.max_file_bytes) from None
            with original:
                thumbnail = await self._renderer.render(original, document.name)
        except RenderError as error:
            _observe(start, error.format, error.code)
            raise
        _observe(start, thumbnail.format, "ok")
        return thumbnail

    async def _publish(self, rendered: Document, thumbnail: Thumbnail, claim: Claim) -> None:
        async with self._services.pool.transaction() as connection:
            document = await self._lock(connection, rendered.id, claim)
            if not (document and document.is_own_job and document.version == rendered.version):
                await self._skip(connection, claim)
                return
            await self._require_owner_access(connection, document)
            await self._services.jobs.complete(connection, claim)
            stored = vars(thumbnail) | {"renderer_version": RENDERER_VERSION}
            await lifecycle.publish(connection, document.id, stored)
        log.info("published", format=thumbnail.format, bytes=len(thumbnail.webp))

    async def _lock(self, connection: Connection, id: str, claim: Claim) -> Document | None:
        if (key := self._services.settings.access_lock) is not None:
            # Shared: workers exclude the application's permission writers, not each other.
            await connection.execute("SELECT pg_advisory_xact_lock_shared(%s::bigint)", [key])
        return await lifecycle.lock(connection, id, claim)

    async def _require_owner_access(self, connection: Connection, document: Document) -> None:
        if not await self._services.access.viewable(document.owner, [document.id], connection):
            raise RenderError(ErrorCode.FORBIDDEN, "The owner may not view the document.")

    async def _skip(self, connection: Connection, claim: Claim) -> None:
        reason = "The document is unknown, already rendered, or has another job."
        await self._services.jobs.complete(connection, claim, {"skipped": reason})
        log.info("skipped")


def _observe(start: float, format: str | None, outcome: str) -> None:
    metrics.RENDER_SECONDS.labels(format or "unknown", outcome).observe(time.perf_counter() - start)


def _failure(error: RenderError, claim: Claim) -> JobFailed:
    is_timeout, had_timeout = (
        error.code == ErrorCode.TIMEOUT,
        bool(claim.last_output.get("timedOut")),
    )
    is_retried = error.code in RETRIED or (is_timeout and not had_timeout)
    output = {"code": error.code, "message": error.message, "format": error.format}
    log.warning("render failed", **output)
    history = {"timedOut": True} if is_timeout or had_timeout else {}
    return JobFailed(output | history, is_permanent=not is_retried)
