"""Handles a page job: draws its page, the others that viewers want, and a few that follow.

Each request has a job of its own, so a run may stop at any point after its own page.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

import structlog

from pgboss_consumer import Claim, JobDeferred, JobFailed

from .. import metrics, tracing
from ..database import Connection, with_retries
from ..errors import ErrorCode, Fault, ThumbnailerError
from ..library import lifecycle, page_cache, pages
from ..library.lifecycle import LockedDocument
from ..library.originals import Download
from ..library.pages import COUNT, PageKey, PageRequest
from ..render import Document, RenderError, Thumbnail
from .handler import DrawingHandler
from .page_run import Result, Run

# After its own page, a run may take this long. Uploads and other tenants wait meanwhile.
RUN_SECONDS = 3

log = structlog.get_logger()


class PageHandler(DrawingHandler):
    async def _begin(self, id: str, claim: Claim) -> LockedDocument | None:
        async with self._services.pool.transaction() as connection:
            document = await lifecycle.lock(connection, id, claim)
            # No failure of a page has any bearing on the thumbnail.
            if document and not document.is_withdrawn:
                return replace(document, drawn_as=None)
            for request in await pages.requests_for(connection, id):
                await self._close(connection, request.key, claim)
        return None

    async def _draw(self, document: LockedDocument, claim: Claim) -> None:
        async with self._services.pool.connection() as connection:
            waiting = await pages.requests_for(connection, document.id)
        if not (own := next((each for each in waiting if each.job_id == claim.id), None)):
            return None
        if not await self._services.access.viewable(own.subject, [document.id]):
            async with self._services.pool.connection() as connection:
                return await self._close(connection, own.key, claim)
        run = Run(own)
        download = Download(self._services.pool, self._services.store, document)
        self._renderer.expect(document.name)
        try:
            file = await download.open()
            async with self._renderer.open(file, document.name, reads_ahead=True) as opened:
                metrics.DOWNLOAD_SECONDS.labels(download.source).observe(download.seconds)
                await self._publish(document, claim, run, own, await _result_for(opened, own.key))
                await self._go_on(opened, document, claim, run)
        except ThumbnailerError as error:
            if error.fault is Fault.FILE:
                return await self._publish(document, claim, run, own, error)
            now = await self._begin(document.id, claim)
            if not now or now.version != document.version:
                raise JobDeferred(
                    0
                ) from None  # The new content must not get the old one's failure.
            raise

    async def _go_on(
        self, opened: Document, document: LockedDocument, claim: Claim, run: Run
    ) -> None:
        """A page that fails here for a passing reason, or is slow, is left to its own job."""
        deadline = asyncio.get_running_loop().time() + RUN_SECONDS
        with suppress(TimeoutError, ThumbnailerError, JobFailed):
            while opened.is_open:
                async with self._services.pool.connection() as connection:
                    request = await run.next_request(connection)
                if not request:
                    return
                async with asyncio.timeout_at(deadline):
                    result = await _result_for(opened, request.key)
                await self._publish(document, claim, run, request, result)

    async def _publish(
        self, drawn: LockedDocument, claim: Claim, run: Run, request: PageRequest, result: Result
    ) -> None:
        key, limit = request.key, request.cache_bytes
        run.learn_from(result)
        if isinstance(result, Thumbnail) and page_cache.bytes_for(result.data) > limit // 2:
            message = "The page is too large for THUMBNAILER_PAGE_CACHE_BYTES."
            raise JobFailed({"code": ErrorCode.TOO_LARGE, "message": message}, is_permanent=True)

        async def transaction() -> bool:
            async with self._services.pool.transaction() as connection:
                document = await self._lock_to_publish(connection, drawn.id, claim)
                if not document or document.is_withdrawn or document.version != drawn.version:
                    raise JobDeferred(0)  # The job starts again, with the document as it is now.
                access = self._services.access
                is_allowed = bool(await access.viewable(request.subject, [drawn.id], connection))
                await self._services.jobs.verify(connection, claim)
                if is_allowed and run.unsaved_count:
                    await pages.store(connection, PageKey(drawn.id), run.unsaved_count, limit)
                    await self._close(connection, PageKey(drawn.id), claim)
                if is_allowed and not isinstance(result, int):
                    await pages.store(connection, key, result, limit, run.next_to_draw(key))
                await self._close(connection, key, claim)
                return is_allowed

        with tracing.span("publish"):
            is_allowed = await with_retries(transaction)
        run.note_done(request, result, is_allowed=is_allowed)
        if is_allowed and isinstance(result, Thumbnail):
            metrics.PAGES_PUBLISHED.labels("asked" if request.job_id else "read_ahead").inc()
            log.info("page published", page=key.number, size=key.size, engine=result.engine)
        elif isinstance(result, ThumbnailerError):
            log.warning("page failed", page=key.number, code=result.code, cause=result.cause)

    async def _close(self, connection: Connection, key: PageKey, claim: Claim) -> None:
        await pages.close_request(connection, self._services.jobs.schema.name, key, claim.id)


async def _result_for(opened: Document, key: PageKey) -> Result:
    """The page, or the file's own reason for having none. Past the end, it is the count."""
    start = time.perf_counter()
    with tracing.span("render"):
        try:
            if key.number != COUNT:
                page = await opened.page(key.number, key.size, key.image_format)
                metrics.PAGE_SECONDS.labels(page.format).observe(time.perf_counter() - start)
                return page
        except RenderError as error:
            if error.fault is not Fault.FILE:
                raise
            if error.code != ErrorCode.NO_SUCH_PAGE:
                return error
        return await opened.count()
