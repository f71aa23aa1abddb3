"""A worker: a consumer of our four queues."""

import asyncio
from functools import partial

import psycopg
import structlog

from pgboss_consumer import Claim, Consumer, Subscription, Timing

from .. import metrics
from ..database import describe
from ..errors import Unavailable
from ..library.lifecycle import claim_condition, tenant_turns
from ..library.queues import CLEANUP, FAILED, PAGE, RENDER
from ..render.engines.scratch import sweep_scratch_folders
from ..rendering import Rendering
from ..services import Services, run_checks
from .failures import handle_cleanup, handle_dead_letter
from .handler import document_id
from .outages import Outages
from .page_job import PageHandler
from .render_job import RenderHandler

ENQUEUE_BATCH = 1000
SWEEP_INTERVAL = 60

log = structlog.get_logger()


class Worker:
    def __init__(self, services: Services, rendering: Rendering) -> None:
        settings = services.settings
        self._services = services
        self._outages = Outages(services, rendering)
        render = RenderHandler(services, rendering, self._outages)
        subscribe = partial(
            Subscription,
            on_lost=_count_lost_claim,
            log_fields=lambda claim: {"document_id": document_id(claim), "tenant": claim.group},
        )
        # With the same turns, a tenant's pages and thumbnails count against one share of our time.
        rendering_queue = partial(
            subscribe,
            concurrency=settings.concurrency,
            permits=rendering.permits,
            is_ready=self._outages.is_ready,
            turns=tenant_turns(),
            claims_ahead=True,
        )
        subscriptions = [
            rendering_queue(
                queue=PAGE,
                handler=PageHandler(services, rendering, self._outages),
                condition=partial(self._outages.claim_condition, PAGE),
            ),
            rendering_queue(
                queue=RENDER,
                handler=render,
                condition=partial(self._outages.claim_condition, RENDER),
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

    async def run(self, stop: asyncio.Event) -> None:
        log.info("worker started", concurrency=self._services.settings.concurrency)
        await self._outages.check(self._services.checks)
        async with asyncio.TaskGroup() as group:
            chores = self._enqueue_pending(), self._outages.watch(), _sweep_repeatedly()
            background = [group.create_task(chore) for chore in chores]
            await self._consumer.run(stop)
            for task in background:
                task.cancel()
        log.info("worker stopped")

    async def _check_queue(self) -> None:
        if problem := await self._consumer.problem():
            raise Unavailable(problem)

    async def _enqueue_pending(self) -> None:
        query = "SELECT thumbnailer.enqueue_pending(%(limit)s) AS count"
        while self._services.settings.backfill:
            try:
                [batch] = await self._services.pool.fetch(query, {"limit": ENQUEUE_BATCH})
            except psycopg.Error as error:
                log.warning("pending documents not queued yet", cause=describe(error))
                await asyncio.sleep(self._services.settings.poll_interval)
                continue
            if not batch["count"]:
                return
            log.info("queued pending documents", count=batch["count"])


async def _sweep_repeatedly() -> None:
    """Another worker that shares our TMPDIR may be killed, and never start again."""
    while True:
        await asyncio.sleep(SWEEP_INTERVAL)
        await asyncio.to_thread(sweep_scratch_folders)


def _count_lost_claim(claim: Claim) -> None:
    metrics.LOST_CLAIMS.labels(claim.queue).inc()
