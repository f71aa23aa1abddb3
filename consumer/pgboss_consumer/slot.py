"""One unit of a queue's concurrency: claim a job, run it, repeat."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass

import psycopg
import structlog

from .attempt import Attempt, Subscription
from .errors import describe
from .jobs import Jobs

# This is far longer than any step takes when its own time limits work.
STUCK_AFTER = 120

log = structlog.get_logger()


@dataclass(frozen=True, kw_only=True)
class Timing:
    """All of these are in seconds."""

    poll_interval: float
    heartbeat_interval: float
    monitor_interval: float
    drain_timeout: float


class Slot:
    def __init__(self, jobs: Jobs, subscription: Subscription, timing: Timing) -> None:
        self.subscription = subscription
        self.claim_error: str | None = None
        self._jobs = jobs
        self._timing = timing
        self._woken = asyncio.Event()
        self._expect_progress_in(0)

    @property
    def is_stuck(self) -> bool:
        return time.monotonic() > self._progress_due

    def wake(self) -> None:
        if turns := self.subscription.turns:
            turns.expect_newcomers()
        self._woken.set()

    async def run(self, stop: asyncio.Event, give_up: asyncio.Future[None]) -> None:
        while not stop.is_set():
            async with self._permit():
                is_ready = self.subscription.is_ready
                may_claim = not stop.is_set() and (not is_ready or await is_ready())
                has_run = may_claim and await self._run_one(give_up)
            if not has_run:
                await _until(self._woken if may_claim else stop, self._timing.poll_interval)

    @asynccontextmanager
    async def _permit(self) -> AsyncIterator[None]:
        self._expect_progress_in(math.inf)  # Whichever slot has the permit is watched meanwhile.
        async with self.subscription.permits or nullcontext():
            self._expect_progress_in(self._timing.poll_interval)
            self._woken.clear()
            yield

    async def _run_one(self, give_up: asyncio.Future[None]) -> bool:
        queue = self.subscription.queue
        try:
            claim = await self._jobs.claim(
                queue, self.subscription.condition(), self.subscription.turns
            )
        except psycopg.Error as error:
            self.claim_error = describe(error)
            log.warning("claim failed", queue=queue, cause=self.claim_error)
            return False
        self.claim_error = None
        if not claim:
            return False
        self._expect_progress_in(claim.time_left)
        attempt = Attempt(self._jobs, self.subscription, claim)
        identity = {"queue": claim.queue, "job_id": str(claim.id), "attempt": claim.attempt}
        with structlog.contextvars.bound_contextvars(
            **identity, **self.subscription.log_fields(claim)
        ):
            await attempt.run(self._timing.heartbeat_interval, give_up)
        return True

    def _expect_progress_in(self, seconds: float) -> None:
        self._progress_due = time.monotonic() + seconds + STUCK_AFTER


async def _until(event: asyncio.Event, timeout: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await event.wait()
