"""Health, readiness and metrics. Both the API and a bare worker serve these."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import psycopg
from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from pgboss_consumer import Jobs

from .. import metrics
from ..library.queues import RENDER

# These routes take no token, so callers must not be able to multiply our queries.
PROBLEMS_KEPT_FOR = 0.5
DEPTH_KEPT_FOR = 5


@dataclass
class Operations:
    jobs: Jobs
    problems: Callable[[], Awaitable[dict[str, str]]]
    is_wedged: Callable[[], bool]
    stopping: asyncio.Event
    _latest: dict[str, tuple[float, asyncio.Future[dict[str, str]]]] = field(default_factory=dict)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._health),
            web.get("/readyz", self._readiness),
            web.get("/metrics", self._metrics),
        ]

    async def _health(self, _: web.Request) -> web.Response:
        # An outage elsewhere is no reason to restart this process.
        return _verdict(
            {"worker": "A job is stuck past every time limit."} if self.is_wedged() else {}
        )

    async def _readiness(self, _: web.Request) -> web.Response:
        if self.stopping.is_set():
            return _verdict({"process": "Shutting down."})
        return _verdict(await self._shared("problems", PROBLEMS_KEPT_FOR, self.problems))

    async def _metrics(self, _: web.Request) -> web.Response:
        await self._shared("depth", DEPTH_KEPT_FOR, self._measure_queue)
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _measure_queue(self) -> dict[str, str]:
        try:
            depth = await self.jobs.depth(RENDER)
        except psycopg.Error:
            depth = {}
        metrics.QUEUE_OLDEST_WAIT.set(depth.get("oldest_wait_seconds", float("nan")))
        for state in "waiting", "deferred", "active":
            metrics.QUEUE_JOBS.labels(state).set(depth.get(state, float("nan")))
        return {}

    async def _shared(
        self, name: str, lifetime: float, work: Callable[[], Awaitable[dict[str, str]]]
    ) -> dict[str, str]:
        started, answer = self._latest.get(name, (0, None))
        if not answer or (answer.done() and time.monotonic() > started + lifetime):
            answer = asyncio.ensure_future(work())
            self._latest[name] = time.monotonic(), answer
        return await asyncio.shield(answer)


def _verdict(problems: dict[str, str]) -> web.Response:
    body = {"status": "unavailable" if problems else "ok", "problems": problems}
    return web.json_response(body, status=503 if problems else 200)
