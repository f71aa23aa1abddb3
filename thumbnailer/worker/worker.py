import asyncio
from functools import partial

import psycopg
import structlog

from pgboss_consumer import Claim, Consumer, Subscription, Timing, describe

from .. import metrics
from ..errors import ConfigurationError, Unavailable
from ..library.lifecycle import claim_condition
from ..library.queues import CLEANUP, FAILED, RENDER
from ..render import Renderer, RenderError
from ..services import Services, run_checks
from .failures import handle_cleanup, handle_dead_letter
from .outages import Outages
from .render_job import RenderHandler, document_id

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
        self._outages = Outages(services, self._renderer)
        render = RenderHandler(services, self._renderer, self._outages)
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
                is_ready=self._outages.is_ready,
                condition=self._outages.claim_condition,
                on_return=render.note_return,
            ),
            subscribe(
                queue=FAILED,
                handler=partial(handle_dead_letter, services),
                condition=claim_condition,
            ),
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
    def is_stuck(self) -> bool:
        return self._consumer.is_stuck

    async def problems(self) -> dict[str, str]:
        outages, queue = await asyncio.gather(
            self._outages.problems(), run_checks({"queue": self._check_queue})
        )
        return outages | queue

    async def start(self) -> None:
        """Prove that this machine can render."""
        try:
            await self._renderer.check()
        except RenderError as error:
            raise ConfigurationError(error.message, cause=error.cause) from None

    async def run(self, stop: asyncio.Event) -> None:
        log.info("worker started", concurrency=self._services.settings.concurrency)
        async with asyncio.TaskGroup() as group:
            enqueueing = group.create_task(self._enqueue_pending())
            watching = group.create_task(self._outages.watch_store())
            await self._consumer.run(stop)
            enqueueing.cancel()
            watching.cancel()
        log.info("worker stopped")

    async def close(self) -> None:
        await self._renderer.close()

    async def _check_queue(self) -> None:
        if problem := await self._consumer.problem():
            raise Unavailable(problem)

    async def _enqueue_pending(self) -> None:
        query = "SELECT thumbnailer.enqueue_pending(%(limit)s) AS count"
        while True:
            try:
                [batch] = await self._services.pool.fetch(query, {"limit": ENQUEUE_BATCH})
            except psycopg.Error as error:
                log.warning("pending documents not queued yet", cause=describe(error))
                await asyncio.sleep(self._services.settings.poll_interval)
                continue
            if not batch["count"]:
                return
            log.info("queued pending documents", count=batch["count"])


def _count_lost_claim(claim: Claim) -> None:
    metrics.LOST_CLAIMS.labels(claim.queue).inc()
