"""The timings and notes that `render -v` shows."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Trace:
    """Reports one render's stages to a listener, if there is one."""

    def __init__(self, listener: Callable[[str], None] | None = None) -> None:
        self._listener = listener

    def note(self, text: str) -> None:
        if self._listener and text:
            self._listener(text)

    def note_time(self, stage: str, seconds: float) -> None:
        self.note(f"{stage}: {seconds * 1000:.0f} ms")

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.note_time(name, time.perf_counter() - start)
