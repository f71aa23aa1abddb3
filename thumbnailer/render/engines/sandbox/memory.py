"""Judges whether a child that failed had run out of memory, since few libraries say so."""

import os
import resource
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

NEAR_THE_CAP = 0.85
# A process is stuck if it uses less than this share of a core for this long.
STUCK_SHARE, STUCK_SECONDS = 0.005, 2.0


def peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1024 if sys.platform == "linux" else 1)


def is_near_cap(peak: int, cap: int) -> bool:
    return peak > cap * NEAR_THE_CAP


def has_been_near(cap: int) -> bool:
    return is_near_cap(peak_bytes(resource.getrusage(resource.RUSAGE_SELF)), cap)


@contextmanager
def exiting_if_stuck_near(cap: int) -> Iterator[None]:
    """The parent then sees a child that died at its cap, and need not wait for the time limit."""
    done = threading.Event()

    def watch() -> None:
        with suppress(MemoryError):
            used = time.process_time()
            while not done.wait(STUCK_SECONDS):
                before, used = used, time.process_time()
                if used - before < STUCK_SHARE * STUCK_SECONDS and has_been_near(cap):
                    break
        if not done.is_set():
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
