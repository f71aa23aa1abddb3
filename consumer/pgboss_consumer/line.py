"""The line in which one subscription's slots wait for permits.

Usually a slot claims a job only once it has a permit, so that an idle worker elsewhere can take the
job. In a backlog no worker is idle, so the slot at the head of the line may claim ahead.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from .attempt import Subscription
from .claim import Claim

# A job that has waited this many seconds shows that no worker was free for it.
BACKLOG_WAIT = 0.2
# A job that was claimed ahead is put back after this many seconds, for a worker that is quicker.
MAX_AHEAD = 5


class Line:
    def __init__(self, subscription: Subscription) -> None:
        self._permits = subscription.permits or asyncio.Semaphore(subscription.concurrency)
        self._claims_ahead = subscription.claims_ahead
        self._head = asyncio.Lock()
        self._backlog = asyncio.Event()

    def note_claim(self, claim: Claim | None) -> None:
        if self._claims_ahead and claim and claim.waited > BACKLOG_WAIT:
            self._backlog.set()
        else:
            self._backlog.clear()

    @asynccontextmanager
    async def permit(self) -> AsyncIterator[asyncio.Future[bool]]:
        """Wait until the caller may claim. Yield a future that is done once it has a permit."""
        await self._head.acquire()
        granted: asyncio.Future[bool] = asyncio.create_task(self._permits.acquire())
        granted.add_done_callback(lambda _: self._head.release())
        backlog = asyncio.create_task(self._backlog.wait())
        try:
            either: list[asyncio.Future[Any]] = [granted, backlog]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            yield granted
        finally:
            backlog.cancel()
            if not (granted.cancel() or granted.cancelled()):
                self._permits.release()

    async def until_put_back(
        self, granted: asyncio.Future[bool], give_up: asyncio.Future[None]
    ) -> None:
        """Return when the job that waits for, or has, this permit must go back to its queue."""
        either: list[asyncio.Future[Any]] = [granted, give_up]
        await asyncio.wait(either, timeout=MAX_AHEAD, return_when=asyncio.FIRST_COMPLETED)
        if granted.done():
            await asyncio.wait([give_up])
        self._backlog.clear()
