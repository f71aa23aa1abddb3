"""One process for each contender. The peers' run under other interpreters, without our package."""

import sys
import time


def answer_each_line(render):
    for line in sys.stdin:
        start = time.perf_counter()
        try:
            render(line.rstrip("\n"))
        except Exception:
            start = float("nan")
        print(time.perf_counter() - start, flush=True)
