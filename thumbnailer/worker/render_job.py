"""Handles a render job: checks the claim, draws the thumbnail, and publishes it."""

import time
from typing import Any

import psycopg
import structlog

from pgboss_consumer import Claim, ClaimLost, JobDeferred, JobFailed

from .. import metrics, tracing
from ..database import Connection, describe, with_retries
from ..errors import ErrorCode, ThumbnailerError, Unavailable
from ..identifiers import is_identifier
from ..library import backlog, lifecycle
from ..library.lifecycle import LockedDocument
from ..library.originals import Download
from ..library.queues import YEAR
from ..render import RENDERER_VERSION, Renderer, Thumbnail
from ..render.errors import as_error
from ..services import Services
from .outages import Outages
from .policy import Action, Situation, decide

# After this delay, claims pass over the document for as long as it stays locked.
LOCKED_DELAY = 2
# A job's output is read back only if it is short.
MAX_EARLIER_CODES = 150

JobOutput = dict[str, Any]

log = structlog.get_logger()


def document_id(claim: Claim) -> str | None:
    """The job's document, or None if the payload names none."""
    id = claim.data.get("documentId")
    if type(id) is int:  # An application whose ids are numbers may send one as a number.
        id = str(id)
    return id if is_identifier(id) else None


class RenderHandler:
    def __init__(self, services: Services, renderer: Renderer, outages: Outages) -> None:
        self._services = services
        self._renderer = renderer
        self._outages = outages

    async def __call__(self, claim: Claim) -> None:
        kind, waited = backlog.kind_of(claim.priority), max(0, min(claim.waited, YEAR))
        metrics.QUEUE_WAIT_SECONDS.labels(kind).observe(waited)
        with tracing.span(
            claim.queue, "CONSUMER", traceparent=claim.traceparent, seconds_ago=waited
        ) as attributes:
            attributes |= {"job.id": str(claim.id), "job.attempt": claim.attempt, "job.kind": kind}
            tracing.record("wait", waited)
            try:
                await self._handle(claim)
            except (JobFailed, JobDeferred) as ending:
                if code := ending.output.get("code"):
                    attributes["error.type"] = str(code)
                raise

    async def _handle(self, claim: Claim) -> None:
        id = document_id(claim)
        if id is None:
            log.warning("job has no documentId")
            raise JobFailed({"message": "The payload has no valid documentId."}, is_permanent=True)
        document = None
        try:
            if document := await with_retries(lambda: self._checkpoint(id, claim)):
                await self._require_owner_access(document)
                thumbnail = await self._render(document)
                with tracing.span("publish"):
                    await with_retries(lambda: self._publish(document, thumbnail, claim))
            return
        except ClaimLost:
            raise
        except psycopg.errors.LockNotAvailable:
            # An application's open transaction has locked the document. Other documents need not
            # wait.
            raise JobDeferred(LOCKED_DELAY) from None
        except psycopg.Error as exception:
            error: ThumbnailerError = Unavailable(f"The database failed: {describe(exception)}.")
        except Exception as exception:
            error = as_error(exception)
        raise await self._job_outcome(error, document, claim)

    async def note_return(self, connection: Connection, claim: Claim, output: JobOutput) -> None:
        if id := document_id(claim):
            failure = output if "code" in output else {}
            await lifecycle.note_return(
                connection, id, claim.id, failure.get("code"), failure.get("message")
            )

    async def _job_outcome(
        self, error: ThumbnailerError, document: LockedDocument | None, claim: Claim
    ) -> JobFailed | JobDeferred:
        """Gather what the policy needs to know, and put its answer in the queue's terms."""
        down = await self._outages.behind(error, is_in_store=bool(document and document.source_key))
        recorded = claim.last_output.get("earlierCodes")
        earlier = recorded[-MAX_EARLIER_CODES:] if isinstance(recorded, list) else []
        drawn_as = document.drawn_as if document else None
        action, withdraws = decide(
            error,
            Situation(
                retries_left=claim.retries_left,
                earlier_codes=earlier,
                is_outage=bool(down),
                drawn_as=drawn_as,
            ),
        )
        output: JobOutput = {"code": error.code, "message": error.message, "format": error.format}
        log.warning("render failed", **output, cause=error.cause, fault=error.fault, action=action)
        if drawn_as and not withdraws:
            output["format"] = drawn_as
        output |= {
            "earlierCodes": earlier if down else [*earlier, error.code],
            "withdrawsThumbnail": withdraws,
            "rendererVersion": RENDERER_VERSION,
        }
        if action is not Action.WAIT:
            return JobFailed(output, is_permanent=action is Action.FAIL)
        if down - {"libreoffice"}:  # Claims are paused, so the job can keep its place.
            return JobDeferred(0, output)
        settings = self._services.settings
        delay = settings.retry_delay * 2 ** min(claim.attempt, 15)
        return JobDeferred(min(delay, settings.retry_delay_max), output)

    async def _checkpoint(self, id: str, claim: Claim) -> LockedDocument | None:
        async with self._services.pool.transaction() as connection:
            document = await lifecycle.lock(connection, id, claim)
            if not document or not (document.is_own_job or document.may_adopt):
                await self._skip(connection, claim)
                return None
            await self._services.jobs.verify(connection, claim)
            await lifecycle.begin(connection, document, claim)
            return document

    async def _render(self, document: LockedDocument) -> Thumbnail:
        start = time.perf_counter()
        download = Download(self._services.pool, self._services.store, document)

        def observe(format: str | None, outcome: str) -> None:
            metrics.DOWNLOAD_SECONDS.labels(download.source).observe(download.seconds)
            seconds = time.perf_counter() - start - download.seconds
            metrics.RENDER_SECONDS.labels(format or "unknown", outcome).observe(seconds)

        with tracing.span("render") as attributes:
            self._renderer.expect(document.name)
            try:
                thumbnail = await self._renderer.render(await download.open(), document.name)
            except ThumbnailerError as error:
                observe(error.format, error.code)
                raise
            attributes |= {"file.format": thumbnail.format, "render.engine": thumbnail.engine}
        observe(thumbnail.format, "ok")
        return thumbnail

    async def _publish(self, rendered: LockedDocument, thumbnail: Thumbnail, claim: Claim) -> None:
        async with self._services.pool.transaction() as connection:
            if (key := self._services.settings.access_lock) is not None:
                # The lock is shared, so workers shut out permission writers but not each other.
                await connection.execute("SELECT pg_advisory_xact_lock_shared(%s::bigint)", [key])
            document = await lifecycle.lock(connection, rendered.id, claim)
            if not (document and document.is_own_job and document.version == rendered.version):
                await self._skip(connection, claim)
                return
            await self._require_owner_access(document, connection)
            await self._services.jobs.complete(connection, claim)
            sizes = self._renderer.options.preview_sizes
            await lifecycle.publish(connection, document.id, thumbnail, sizes)
        metrics.PUBLISHED.labels(thumbnail.format, thumbnail.engine).inc()
        log.info(
            "published", format=thumbnail.format, engine=thumbnail.engine, bytes=len(thumbnail.webp)
        )

    async def _require_owner_access(
        self, document: LockedDocument, connection: Connection | None = None
    ) -> None:
        if not await self._services.access.viewable(document.owner, [document.id], connection):
            raise ThumbnailerError(ErrorCode.FORBIDDEN, "The owner may not view the document.")

    async def _skip(self, connection: Connection, claim: Claim) -> None:
        reason = "The document is unknown, already rendered, or has another job."
        await self._services.jobs.complete(connection, claim, {"skipped": reason})
        log.info("skipped")
