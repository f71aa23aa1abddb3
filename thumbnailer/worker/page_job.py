"""Handles a page job: renders its page, the others that viewers want, and a few that follow.

Each request has a job of its own, so a run may stop at any point after its own page.
"""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

import psycopg
import structlog

from pgboss_consumer import Claim, ClaimLost, JobDeferred, JobFailed

from .. import metrics, tracing
from ..database import Connection, with_retries
from ..errors import ErrorCode, ThumbnailerError
from ..library import lifecycle, page_cache, pages
from ..library.lifecycle import LockedDocument
from ..library.originals import Download
from ..library.pages import COUNT, RELEASE, Origin, PageKey, PageRequest
from ..render import Document, RenderError, Thumbnail
from .handler import JobHandler
from .page_run import RUN_SECONDS, Result, Run, contents_of

# A request from a newer API waits this long, and is then offered to the workers again.
NEWER_RELEASE_DELAY = 1

log = structlog.get_logger()


class PageHandler(JobHandler):
    async def _begin(self, id: str, claim: Claim) -> LockedDocument | None:
        async with self._services.pool.transaction() as connection:
            document = await lifecycle.lock(connection, id, claim)
            # No failure of a page has any bearing on the thumbnail.
            if document and document.edition:
                return replace(document, rendered_as=None)
            for request in await self._requests(connection, id, claim):
                await pages.close_request(connection, request.key, claim.id)
        return None

    async def _render_and_publish(self, document: LockedDocument, claim: Claim) -> None:
        async with self._services.pool.connection() as connection:
            waiting = await self._requests(connection, document.id, claim)
        if not (own := next((each for each in waiting if each.job_id == claim.id), None)):
            return
        if own.release > RELEASE:
            raise JobDeferred(NEWER_RELEASE_DELAY)
        if not await self._services.access.viewable(own.subject, [document.id], "pages"):
            async with self._services.pool.connection() as connection:
                await pages.close_request(connection, own.key, claim.id)
            return
        download = Download(
            self._services.pool, self._services.store, document.id, document.source_key
        )
        self._renderer.expect(document.name)
        file = await download.open()
        assert document.edition
        source = f"{file.size} {file.version} {self._renderer.engines.has_libreoffice}"
        origin = Origin(document.edition, source, RELEASE)
        async with self._services.pool.connection() as connection:
            has_changed_engine = await pages.has_changed_engine(connection, document.id, origin)
        await claim.wait_for_permit()
        async with AsyncExitStack() as stack:
            giving_way = asyncio.create_task(self._give_way(claim))
            try:
                opening = self._renderer.open(
                    file, document.name, reads_ahead=True, has_changed_engine=has_changed_engine
                )
                opened = await stack.enter_async_context(opening)
                metrics.DOWNLOAD_SECONDS.labels(download.source).observe(download.seconds)
                result = await _result_for(opened, own.key)
            finally:
                giving_way.cancel()
            run = Run(origin, cost=opened.seconds_used)
            await self._publish(claim, run, own, result, opened)
            await run.find_readers(self._services.pool, own)
            await self._go_on(opened, document.id, claim, run)

    async def _give_way(self, claim: Claim) -> None:
        """A slow page must not hold up the document's other pages."""
        await asyncio.sleep(RUN_SECONDS)
        with suppress(ClaimLost, psycopg.Error):  # The heartbeat reports both.
            await self._services.jobs.free_key(claim)

    async def _go_on(self, opened: Document, id: str, claim: Claim, run: Run) -> None:
        """A page that fails here, or is slow, is left to its own job."""
        deadline = asyncio.get_running_loop().time() + run.seconds
        with suppress(TimeoutError, ThumbnailerError, JobFailed):
            while True:
                async with self._services.pool.connection() as connection:
                    waiting = await self._requests(connection, id, claim)
                    ours = [request for request in waiting if request.release <= RELEASE]
                    if not (request := await run.next_request(connection, ours)):
                        return
                async with asyncio.timeout_at(deadline):
                    result = await _result_for(opened, request.key)
                await self._publish(claim, run, request, result, opened)

    async def _publish(
        self, claim: Claim, run: Run, request: PageRequest, result: Result, opened: Document
    ) -> None:
        key, id, limit = request.key, request.key.document_id, request.cache_bytes
        origin = run.origin.after_change_of_engine() if opened.has_changed_engine else run.origin
        await run.learn_from(result, opened)
        if isinstance(result, Thumbnail) and page_cache.bytes_for(result.data) > limit // 2:
            message = "The page is too large for THUMBNAILER_PAGE_CACHE_BYTES."
            raise JobFailed({"code": ErrorCode.TOO_LARGE, "message": message}, is_permanent=True)

        async def transaction() -> bool:
            async with self._services.pool.transaction() as connection:
                document = await self._lock_to_publish(connection, id, claim)
                if not document or document.edition != run.origin.edition:
                    raise JobDeferred(0)  # The job starts again, with the document as it is now.
                if await pages.has_changed_engine(connection, id, origin):
                    raise JobDeferred(0)  # Another job has moved the document to LibreOffice.
                access = self._services.access
                is_allowed = bool(await access.viewable(request.subject, [id], "pages", connection))
                await self._services.jobs.verify(connection, claim)
                if is_allowed and run.unsaved_contents:
                    await pages.store(connection, PageKey(id), origin, run.unsaved_contents, limit)
                    await pages.close_request(connection, PageKey(id), claim.id)
                if is_allowed and isinstance(result, Thumbnail):
                    resume_at = run.resume_at(key)
                    await pages.store(connection, key, origin, result, limit, resume_at)
                await pages.close_request(connection, key, claim.id)
                return is_allowed

        with tracing.span("publish"):
            is_allowed = await with_retries(transaction)
        run.note_done(request, result, is_allowed=is_allowed)
        if is_allowed and isinstance(result, Thumbnail):
            metrics.PAGES_PUBLISHED.labels("asked" if request.job_id else "read_ahead").inc()
            log.info("page published", page=key.number, size=key.size, engine=result.engine)

    async def _requests(self, connection: Connection, id: str, claim: Claim) -> list[PageRequest]:
        return await pages.requests_for(connection, self._services.jobs.schema.name, id, claim.id)


async def _result_for(opened: Document, key: PageKey) -> Result:
    """Return the page. Past the end, return the count."""
    start = time.perf_counter()
    with tracing.span("render"):
        try:
            if key.number != COUNT:
                page = await opened.page(key.number, key.size, key.image_format)
                metrics.PAGE_SECONDS.labels(page.format).observe(time.perf_counter() - start)
                return page
        except RenderError as error:
            if error.code != ErrorCode.NO_SUCH_PAGE:
                raise
        return await contents_of(opened)
