"""Health, readiness and metrics. Both the API and a bare worker serve these."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import psycopg
from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from pgboss_consumer import Jobs

from .. import metrics
from ..database import Row
from ..library import backlog, page_cache
from ..library.queues import RENDER
from .models import Health
from .responses import json_response

# These routes need no token, so their answers are cached, or any caller could multiply our queries.
PROBLEMS_KEPT_FOR = 0.5
DEPTH_KEPT_FOR = 5


@dataclass
class Monitoring:
    jobs: Jobs | None
    problems: Callable[[], Awaitable[dict[str, str]]]
    is_stuck: Callable[[], bool]
    stopping: asyncio.Event
    _latest: dict[str, tuple[float, asyncio.Future[dict[str, str]]]] = field(default_factory=dict)

    async def health(self, _: web.Request) -> web.Response:
        # An outage elsewhere is no reason to restart this process.
        return _health_response(
            {"worker": "A job is stuck past every time limit."} if self.is_stuck() else {}
        )

    async def readiness(self, _: web.Request) -> web.Response:
        if self.stopping.is_set():
            return _health_response({"process": "Shutting down."})
        return _health_response(await self._shared("problems", PROBLEMS_KEPT_FOR, self.problems))

    async def metrics(self, _: web.Request) -> web.Response:
        if self.jobs:
            await self._shared("depth", DEPTH_KEPT_FOR, partial(self._measure_queue, self.jobs))
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _measure_queue(self, jobs: Jobs) -> dict[str, str]:
        unknown = defaultdict[str, float](lambda: math.nan)
        kinds: Mapping[str, Row] = dict.fromkeys(backlog.KINDS, unknown)
        found: Row = unknown
        with suppress(psycopg.Error):
            kinds = await backlog.by_kind(jobs)
            found = unknown | await jobs.bloat(RENDER)
            found["cached_bytes"] = await page_cache.size(jobs.pool)
        for kind, depth in kinds.items():
            metrics.QUEUE_OLDEST_WAIT.labels(kind).set(depth["oldest_wait_seconds"])
            for state in "waiting", "deferred", "active":
                metrics.QUEUE_JOBS.labels(kind, state).set(depth[state])
        for part in "table", "index":
            metrics.JOB_TABLE_BYTES.labels(part).set(found[f"{part}_bytes"])
        metrics.PAGE_CACHE_BYTES.set(found["cached_bytes"])
        live, dead = found["live_rows"], found["dead_rows"]
        metrics.JOB_TABLE_ROWS.set(live)
        metrics.JOB_TABLE_BLOAT.set(dead and dead / (live + dead))
        return {}

    async def _shared(
        self, name: str, lifetime: float, work: Callable[[], Awaitable[dict[str, str]]]
    ) -> dict[str, str]:
        started, answer = self._latest.get(name, (0, None))
        if not answer or (answer.done() and time.monotonic() > started + lifetime):
            answer = asyncio.ensure_future(work())
            self._latest[name] = time.monotonic(), answer
        return await asyncio.shield(answer)


def _health_response(problems: dict[str, str]) -> web.Response:
    if problems:
        return json_response(Health(status="unavailable", problems=problems), 503)
    return json_response(Health(status="ok", problems={}))
