"""One document's time limit, which spans all the calls that are made on it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager


class TimeLimit:
    """It cancels only a call that is under way, and never what the caller does between calls.

    If the time runs out between calls, `when_idle` is run.
    """

    def __init__(
        self, seconds: float, when_idle: Callable[[], Coroutine[None, None, None]]
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._deadline = self._loop.time() + seconds
        self._when_idle = when_idle
        self._timeout = asyncio.timeout(None)
        self._alarm: asyncio.TimerHandle | None = None
        self._ringing: asyncio.Task[None] | None = None
        self._is_in_call = False
        self._is_stopped = False

    @property
    def time_left(self) -> float:
        return self._deadline - self._loop.time()

    @property
    def has_expired(self) -> bool:
        """Whether the limit is what ended the last call."""
        return self._timeout.expired()

    @asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        self._cancel_alarm()
        self._timeout = asyncio.timeout_at(self._deadline)
        self._is_in_call = True
        try:
            async with self._timeout:
                yield
        finally:
            self._is_in_call = False
            if not self._is_stopped:
                self._alarm = self._loop.call_at(self._deadline, self._ring)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Use this only inside `enforced`."""
        time_left = self.time_left
        self._timeout.reschedule(None)
        try:
            yield
        finally:
            self._deadline = self._loop.time() + time_left
            if not self.has_expired:
                self._timeout.reschedule(0 if self._is_stopped else self._deadline)

    def end_call(self) -> None:
        """Treat a call that is under way as out of time."""
        self.stop()
        if self._is_in_call and not self.has_expired:
            self._timeout.reschedule(0)

    def stop(self) -> None:
        self._is_stopped = True
        self._cancel_alarm()

    def _cancel_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def _ring(self) -> None:
        self._ringing = self._loop.create_task(self._when_idle())
