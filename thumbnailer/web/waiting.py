"""Wakes the requests that wait for a document to finish. They hold no database connection
meanwhile.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Waiters:
    def __init__(self) -> None:
        self.is_closing = False
        self._events: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    @contextmanager
    def watching(self, id: str) -> Iterator[asyncio.Event]:
        self._events[id].add(event := asyncio.Event())
        try:
            yield event
        finally:
            self._events[id].remove(event)
            if not self._events[id]:
                del self._events[id]

    def on_notice(self, payload: str | None) -> None:
        with suppress(
            ValueError, LookupError, TypeError, RecursionError
        ):  # An application may send any payload on the channel.
            for id in self._events if payload is None else [json.loads(payload)["id"]]:
                for event in self._events.get(id, ()):
                    event.set()

    def close(self) -> None:
        self.is_closing = True
        self.on_notice(None)
