"""Handles a render job: checks the claim, renders the thumbnail, and publishes it."""

import time

import structlog

from pgboss_consumer import Claim

from .. import metrics, tracing
from ..database import Connection, with_retries
from ..errors import ErrorCode, ThumbnailerError
from ..library import lifecycle
from ..library.lifecycle import LockedDocument
from ..library.originals import Download
from ..render import Thumbnail
from .handler import JobHandler, JobOutput, document_id

log = structlog.get_logger()


class RenderHandler(JobHandler):
    async def note_return(self, connection: Connection, claim: Claim, output: JobOutput) -> None:
        if id := document_id(claim):
            await lifecycle.note_return(
                connection, id, claim.id, output if "code" in output else {}
            )

    async def _render_and_publish(self, document: LockedDocument, claim: Claim) -> None:
        await self._require_access(document)
        thumbnail = await self._render(document, claim)
        with tracing.span("publish"):
            await with_retries(lambda: self._publish(document, thumbnail, claim))

    async def _begin(self, id: str, claim: Claim) -> LockedDocument | None:
        async with self._services.pool.transaction() as connection:
            document = await lifecycle.lock(connection, id, claim)
            if not document or not (document.is_own_job or document.may_adopt):
                await self._skip(connection, claim)
                return None
            await self._services.jobs.verify(connection, claim)
            await lifecycle.begin(connection, document, claim)
            return document

    async def _render(self, document: LockedDocument, claim: Claim) -> Thumbnail:
        start, waited = time.perf_counter(), 0.0
        download = Download(
            self._services.pool, self._services.store, document.id, document.source_key
        )

        async def wait_for_turn() -> None:
            nonlocal waited
            since = time.perf_counter()
            await claim.wait_for_permit()
            waited = time.perf_counter() - since

        def observe(format: str | None, outcome: str) -> None:
            metrics.DOWNLOAD_SECONDS.labels(download.source).observe(download.seconds)
            seconds = time.perf_counter() - start - download.seconds - waited
            metrics.observe_render(format, outcome, seconds)

        with tracing.span("render") as attributes:
            self._renderer.expect(document.name)
            try:
                thumbnail = await self._renderer.render(
                    await download.open(), document.name, wait_for_turn=wait_for_turn
                )
            except ThumbnailerError as error:
                observe(error.format, error.code)
                raise
            attributes |= {"file.format": thumbnail.format, "render.engine": thumbnail.engine}
        observe(thumbnail.format, "ok")
        return thumbnail

    async def _publish(self, rendered: LockedDocument, thumbnail: Thumbnail, claim: Claim) -> None:
        async with self._services.pool.transaction() as connection:
            document = await self._lock_to_publish(connection, rendered.id, claim)
            if not (document and document.is_own_job and document.version == rendered.version):
                await self._skip(connection, claim)
                return
            await self._require_access(document, connection)
            await self._services.jobs.complete(connection, claim)
            sizes = self._renderer.options.preview_sizes
            await lifecycle.publish(connection, document.id, thumbnail, sizes)
        metrics.PUBLISHED.labels(thumbnail.format, thumbnail.engine).inc()
        log.info(
            "published", format=thumbnail.format, engine=thumbnail.engine, bytes=len(thumbnail.webp)
        )

    async def _require_access(
        self, document: LockedDocument, connection: Connection | None = None
    ) -> None:
        subject, access = document.job_is_for, self._services.access
        if subject and not await access.viewable(subject, [document.id], "thumbnail", connection):
            message = "Neither its owner nor anyone who asked for it may view the document."
            raise ThumbnailerError(ErrorCode.FORBIDDEN, message)

    async def _skip(self, connection: Connection, claim: Claim) -> None:
        reason = "The document is unknown, already rendered, or has another job."
        await self._services.jobs.complete(connection, claim, {"skipped": reason})
        log.info("skipped")
