import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

import psycopg
import structlog

from .attempt import RELEASE_TIMEOUT, Subscription
from .database import listen
from .errors import describe
from .jobs import Jobs
from .lane import Lane, Timing

PRUNE_INTERVAL = 300
# More than once a minute, so that timer drift skips none.
OFFER_INTERVAL = 20

log = structlog.get_logger()


class Consumer:
    def __init__(self, jobs: Jobs, subscriptions: list[Subscription], timing: Timing) -> None:
        self._jobs = jobs
        self._subscriptions = subscriptions
        self._timing = timing
        self._lanes = [
            Lane(jobs, each, timing) for each in subscriptions for _ in range(each.concurrency)
        ]

    @property
    def is_wedged(self) -> bool:
        return any(lane.is_wedged for lane in self._lanes)

    async def run(self, stop: asyncio.Event) -> None:
        """Work until `stop` is set, then return when every running job is settled or put back."""
        give_up: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        async with asyncio.TaskGroup() as group:
            lanes = [group.create_task(lane.run(stop, give_up)) for lane in self._lanes]
            chores = [
                group.create_task(
                    listen(self._jobs.pool.url, self._jobs.schema.channel, self._wake)
                )
            ]
            for each in self._subscriptions:
                schedule = [
                    (self._sweep, self._timing.monitor_interval),
                    (self._jobs.prune, PRUNE_INTERVAL),
                ]
                if each.runs_every_minute:
                    schedule.append((self._jobs.offer, OFFER_INTERVAL))
                for chore, interval in schedule:
                    chores.append(group.create_task(_repeat(partial(chore, each.queue), interval)))
            await stop.wait()
            self._wake(None)
            for task in chores:
                task.cancel()
            await asyncio.wait(lanes, timeout=self._timing.drain_timeout)
            give_up.set_result(None)
            await asyncio.wait(lanes, timeout=RELEASE_TIMEOUT + 1)
            for task in lanes:
                task.cancel()

    def _wake(self, queue: str | None) -> None:
        for lane in self._lanes:
            if queue in (None, lane.subscription.queue):
                lane.wake()

    async def _sweep(self, queue: str) -> None:
        for job in await self._jobs.sweep(queue):
            log.warning("job expired or went silent", queue=queue, job_id=str(job["id"]))


async def _repeat(chore: Callable[[], Awaitable[None]], interval: float) -> None:
    while True:
        try:
            await chore()
        except psycopg.Error as error:
            log.warning("supervision failed", error=describe(error))
        await asyncio.sleep(interval)
