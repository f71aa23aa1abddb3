import asyncio
from functools import partial

import psycopg
import structlog

from pgboss_consumer import Claim, Consumer, Subscription, Timing, describe

from .. import metrics
from ..errors import ConfigurationError
from ..library.queues import CLEANUP, FAILED, RENDER
from ..render import Renderer, RenderError
from ..services import Services
from .failures import handle_cleanup, handle_dead_letter
from .payload import document_id
from .render import RenderHandler

ENQUEUE_BATCH = 1000

log = structlog.get_logger()


class Worker:
    def __init__(self, services: Services) -> None:
        settings = services.settings
        self._services = services
        self._renderer = Renderer(
            settings.render_options(),
            on_browser_start=lambda reason: metrics.BROWSER_STARTS.labels(reason).inc(),
        )
        self._renderer_problem: str | None = None
        self._is_paused = False
        render = RenderHandler(services, self._renderer)
        subscribe = partial(
            Subscription,
            on_lost=_count_lost_claim,
            log_fields=lambda it: {"document_id": document_id(it)},
        )
        subscriptions = [
            subscribe(
                queue=RENDER,
                handler=render,
                concurrency=settings.concurrency,
                is_ready=self._is_ready,
                on_return=render.note_return,
            ),
            subscribe(queue=FAILED, handler=partial(handle_dead_letter, services)),
            subscribe(
                queue=CLEANUP, handler=partial(handle_cleanup, services), runs_every_minute=True
            ),
        ]
        timing = Timing(
            poll_interval=settings.poll_interval,
            heartbeat_interval=settings.heartbeat_interval,
            monitor_interval=settings.monitor_interval,
            drain_timeout=settings.drain_timeout,
        )
        self._consumer = Consumer(services.jobs, subscriptions, timing)

    @property
    def is_wedged(self) -> bool:
        return self._consumer.is_wedged

    async def problems(self) -> dict[str, str]:
        renderer = {"renderer": self._renderer_problem} if self._renderer_problem else {}
        return await self._services.problems(with_store=True) | renderer

    async def start(self) -> None:
        """Prove that this machine can render."""
        try:
            await self._renderer.check()
        except RenderError as error:
            raise ConfigurationError(error.message) from None

    async def run(self, stop: asyncio.Event) -> None:
        log.info("worker started", concurrency=self._services.settings.concurrency)
        async with asyncio.TaskGroup() as group:
            enqueueing = group.create_task(self._enqueue_pending())
            await self._consumer.run(stop)
            enqueueing.cancel()
        log.info("worker stopped")

    async def close(self) -> None:
        await self._renderer.close()

    async def _is_ready(self) -> bool:
        # The browser last: waiting out another outage need not keep it open.
        problems = await self._services.problems(with_store=True)
        if not problems:
            try:
                await self._renderer.check()
                self._renderer_problem = None
            except (RenderError, OSError) as error:  # such as no memory to start a process
                problems["renderer"] = self._renderer_problem = str(error)
        if problems and not self._is_paused:
            log.error("claiming paused", **problems)
        elif self._is_paused and not problems:
            log.info("claiming resumed")
        self._is_paused = bool(problems)
        return not problems

    async def _enqueue_pending(self) -> None:
        query = "SELECT thumbnailer.enqueue_pending(%(limit)s) AS count"
        while True:
            try:
                [batch] = await self._services.pool.fetch(query, {"limit": ENQUEUE_BATCH})
            except psycopg.Error as error:
                log.warning("pending documents not queued yet", error=describe(error))
                await asyncio.sleep(self._services.settings.poll_interval)
                continue
            if not batch["count"]:
                return
            log.info("queued pending documents", count=batch["count"])


def _count_lost_claim(claim: Claim) -> None:
    metrics.LOST_CLAIMS.labels(claim.queue).inc()
