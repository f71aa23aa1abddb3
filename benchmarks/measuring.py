"""Time, CPU and memory of a whole process tree."""

import asyncio
import statistics
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

QUIET_WINDOW = 0.25
SAMPLE_INTERVAL = 0.02


class Tree:
    def __init__(self, pid):
        self._root = psutil.Process(pid)

    def cpu(self):
        """Seconds so far, with those of children that have ended."""
        return self._sum(lambda process: sum(process.cpu_times()[:4]))

    def megabytes(self):
        """Proportional set size: pages that processes share are counted once."""
        return self._sum(lambda process: process.memory_full_info().pss) / 1e6

    async def quiet(self):
        while True:
            before = self.cpu()
            await asyncio.sleep(QUIET_WINDOW)
            if abs(self.cpu() - before) < 0.015:
                return

    @contextmanager
    def peak(self):
        """Yield a list of samples. Sampling costs CPU, so nothing is timed meanwhile."""
        samples, done = [self.megabytes()], threading.Event()

        def sample():
            while not done.wait(SAMPLE_INTERVAL):
                samples.append(self.megabytes())

        (thread := threading.Thread(target=sample)).start()
        try:
            yield samples
        finally:
            done.set()
            thread.join()

    def _sum(self, measure):
        total = 0
        for process in self._root, *self._root.children(recursive=True):
            with suppress(psutil.Error):
                total += measure(process)
        return total


@dataclass
class Cost:
    """Of some documents: the time of each, and the CPU and peak memory of all."""

    seconds: list = field(default_factory=list)
    cpu: float = 0
    megabytes: float = 0

    @property
    def median(self):
        return statistics.median(self.seconds)

    @property
    def mean(self):
        return statistics.mean(self.seconds)

    def told(self, seconds):
        cpu = self.cpu / len(self.seconds) * 1000
        return f"{seconds * 1000:.0f} ms ({cpu:.0f} ms CPU, {self.megabytes:.0f} MB)"


async def one_at_a_time(contenders, paths, *, when_quiet):
    """Give each file to each contender in turn, so that noise falls on all alike."""
    costs = [Cost() for _ in contenders]
    for contender, cost in zip(contenders, costs, strict=True):
        with contender.tree.peak() as samples:
            for path in dict.fromkeys(paths[:: max(1, len(paths) // 12)]):
                await contender.render(path)
        await contender.tree.quiet()
        cost.megabytes, cost.cpu = max(samples), -contender.tree.cpu()
    for path in paths:
        for contender, cost in zip(contenders, costs, strict=True):
            cost.seconds.append(await contender.render(path))
            if when_quiet:
                await contender.tree.quiet()
    for contender, cost in zip(contenders, costs, strict=True):
        cost.cpu += contender.tree.cpu()
    return costs


def since(start):
    return time.perf_counter() - start
