"""A render job: checkpoint, render, publication."""

import time
from functools import partial

import psycopg
import structlog

from pgboss_consumer import Claim, JobDeferred, JobFailed
from pgboss_consumer.claim import Json
from pgboss_consumer.database import Connection, with_retries

from .. import metrics
from ..errors import ErrorCode, Outage, ThumbnailerError, Unavailable
from ..identifiers import is_identifier
from ..library import lifecycle
from ..library.lifecycle import LockedDocument
from ..library.reading import opened
from ..library.stores import Target
from ..render import RENDERER_VERSION, Renderer, RenderError, Thumbnail
from ..render.errors import NoRoom
from ..services import Services
from .outages import Outages

RETRIED = (ErrorCode.CRASHED, ErrorCode.UNAVAILABLE)
# With the mark that a job's output carries from then on.
RETRIED_ONCE = {ErrorCode.TIMEOUT.value: "timedOut", ErrorCode.INTERNAL.value: "hadInternalError"}
# After that, claims pass over the document for as long as it stays locked.
LOCKED_DELAY = 2

log = structlog.get_logger()


def document_id(claim: Claim) -> str | None:
    """The job's document, or None if the payload names none."""
    id = claim.data.get("documentId")
    if type(id) is int:  # from an application whose ids are numbers
        id = str(id)
    return id if is_identifier(id) else None


class RenderHandler:
    def __init__(self, services: Services, renderer: Renderer, outages: Outages) -> None:
        self._services = services
        self._renderer = renderer
        self._outages = outages

    async def __call__(self, claim: Claim) -> None:
        metrics.QUEUE_WAIT_SECONDS.observe(max(0, claim.waited))
        id = document_id(claim)
        if id is None:
            log.warning("job has no documentId")
            raise JobFailed({"message": "The payload has no valid documentId."}, is_permanent=True)
        try:
            if document := await with_retries(lambda: self._checkpoint(id, claim)):
                thumbnail = await self._render(document)
                await with_retries(lambda: self._publish(document, thumbnail, claim))
        except psycopg.errors.LockNotAvailable:
            # An application's open transaction has the document. The others need not wait.
            raise JobDeferred(LOCKED_DELAY) from None
        except ThumbnailerError as error:
            raise self._ending(error, claim) from None

    async def note_return(self, connection: Connection, claim: Claim, output: Json) -> None:
        if id := document_id(claim):
            failure = output if "code" in output else {}
            await lifecycle.note_return(
                connection, id, claim.id, failure.get("code"), failure.get("message")
            )

    def _ending(self, error: ThumbnailerError, claim: Claim) -> JobFailed | JobDeferred:
        output: Json = {"code": error.code, "message": error.message, "format": _format(error)}
        log.warning("render failed", **output, cause=error.cause)
        if isinstance(error, Outage | NoRoom):
            # It may go on for this one only, as when TMPDIR has room for all but the largest.
            settings = self._services.settings
            delay = settings.retry_delay * 2 ** min(claim.attempt, 15)
            return JobDeferred(min(delay, settings.retry_delay_max), output)
        history: Json = {it: True for it in RETRIED_ONCE.values() if claim.last_output.get(it)}
        is_retried = error.code in RETRIED
        if mark := RETRIED_ONCE.get(error.code):
            is_retried, history[mark] = mark not in history, True
        output |= history | {"rendererVersion": RENDERER_VERSION}
        return JobFailed(output, is_permanent=not is_retried)

    async def _checkpoint(self, id: str, claim: Claim) -> LockedDocument | None:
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
            except ThumbnailerError as error:
                # Commit first: a failure counts only for a job that the document has adopted.
                refusal = error
        raise refusal

    async def _render(self, document: LockedDocument) -> Thumbnail:
        start = time.perf_counter()
        self._renderer.expect(document.name)
        try:
            async with opened(
                partial(self._copy_original, document),
                self._renderer.options.max_file_bytes,
                has_ranges=self._services.originals.has_ranges(document),
            ) as original:
                thumbnail = await self._renderer.render(original, document.name)
        except ThumbnailerError as error:
            _observe(start, _format(error), error.code)
            raise
        _observe(start, thumbnail.format, "ok")
        return thumbnail

    async def _copy_original(
        self, document: LockedDocument, target: Target, part: range | None
    ) -> None:
        try:
            await self._services.originals.copy(document, target, part)
        except Unavailable as error:
            if document.source_key and await self._outages.is_store_down():
                raise Outage(error.message, cause=error.cause) from None
            raise

    async def _publish(self, rendered: LockedDocument, thumbnail: Thumbnail, claim: Claim) -> None:
        async with self._services.pool.transaction() as connection:
            document = await self._lock(connection, rendered.id, claim)
            if not (document and document.is_own_job and document.version == rendered.version):
                await self._skip(connection, claim)
                return
            await self._require_owner_access(connection, document)
            await self._services.jobs.complete(connection, claim)
            sizes = self._renderer.options.preview_sizes
            await lifecycle.publish(connection, document.id, thumbnail, sizes)
        log.info("published", format=thumbnail.format, bytes=len(thumbnail.webp))

    async def _lock(self, connection: Connection, id: str, claim: Claim) -> LockedDocument | None:
        if (key := self._services.settings.access_lock) is not None:
            # Shared: workers exclude the application's permission writers, not each other.
            await connection.execute("SELECT pg_advisory_xact_lock_shared(%s::bigint)", [key])
        return await lifecycle.lock(connection, id, claim)

    async def _require_owner_access(self, connection: Connection, document: LockedDocument) -> None:
        if not await self._services.access.viewable(document.owner, [document.id], connection):
            raise ThumbnailerError(ErrorCode.FORBIDDEN, "The owner may not view the document.")

    async def _skip(self, connection: Connection, claim: Claim) -> None:
        reason = "The document is unknown, already rendered, or has another job."
        await self._services.jobs.complete(connection, claim, {"skipped": reason})
        log.info("skipped")


def _observe(start: float, format: str | None, outcome: str) -> None:
    metrics.RENDER_SECONDS.labels(format or "unknown", outcome).observe(time.perf_counter() - start)


def _format(error: ThumbnailerError) -> str | None:
    return error.format if isinstance(error, RenderError) else None
