"""Wakes the requests that wait for a document or a page. They hold no database connection
meanwhile.
"""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from .. import metrics
from ..access.tokens import Caller, InvalidToken
from ..database import Row
from .models import MAX_WAIT

Found = TypeVar("Found")
Topic = str | tuple[str, int]
"""A document's id, or that and the number of a page."""


class Waiters:
    def __init__(self) -> None:
        self._is_closing = False
        self._events: defaultdict[Topic, set[asyncio.Event]] = defaultdict(set)

    async def read_until(
        self,
        read: Callable[[], Awaitable[Found]],
        is_final: Callable[[Found], bool],
        *,
        topics: Collection[Topic],
        caller: Caller,
        seconds: float,
    ) -> Found:
        """Read again at each notice on these topics, until that is final or time is up."""
        if not seconds:
            return await read()
        deadline = time.monotonic() + min(seconds, MAX_WAIT)
        # We start watching before we look, or a notification could slip by in between.
        with self._watching(set(topics)) as woken:
            while True:
                found = await read()
                time_left = deadline - time.monotonic()
                if is_final(found) or time_left <= 0 or self._is_closing:
                    return found
                with suppress(TimeoutError), metrics.WAITING_REQUESTS.track_inprogress():
                    async with asyncio.timeout(time_left):
                        await woken.wait()
                woken.clear()
                if time.time() >= caller.expires_at:
                    raise InvalidToken("it expired during the wait")

    def on_notice(self, payload: str | None) -> None:
        # An application may send any payload on the channel.
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            for topic in self._events if payload is None else [_topic_of(json.loads(payload))]:
                for event in self._events.get(topic, ()):
                    event.set()

    def close(self) -> None:
        self._is_closing = True
        self.on_notice(None)

    @contextmanager
    def _watching(self, topics: set[Topic]) -> Iterator[asyncio.Event]:
        event = asyncio.Event()
        for topic in topics:
            self._events[topic].add(event)
        try:
            yield event
        finally:
            for topic in topics:
                self._events[topic].remove(event)
                if not self._events[topic]:
                    del self._events[topic]


def _topic_of(notice: Row) -> Topic:
    return (notice["id"], notice["page"]) if "page" in notice else str(notice["id"])
