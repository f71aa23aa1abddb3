"""Time, CPU and memory of a whole process tree."""

import asyncio
import math
import statistics
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

QUIET_WINDOW = 0.25
SAMPLE_INTERVAL = 0.02
BACKLOG_ROUNDS = 3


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

    name: str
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


async def one_at_a_time(contenders, paths, *, is_idle=False, is_cold=False):
    """Give each file to each contender in turn, so that noise falls on all alike."""
    costs = [await _warmed(contender, paths, is_cold) for contender in contenders]
    for path in paths:
        seconds = []
        for contender, cost in zip(contenders, costs, strict=True):
            seconds.append(await contender.render(path, may_fail=True))
            if is_idle or is_cold:
                await contender.tree.quiet()
            if is_cold:  # a browser that closes takes its helpers' CPU time along
                cost.cpu += contender.tree.cpu()
                await contender.go_cold()
                cost.cpu -= contender.tree.cpu()
        if not any(map(math.isnan, seconds)):  # a file that one cannot draw counts for none
            for cost, each in zip(costs, seconds, strict=True):
                cost.seconds.append(each)
    for contender, cost in zip(contenders, costs, strict=True):
        cost.cpu += contender.tree.cpu()
    return costs


async def all_at_once(workers, paths):
    """Give each worker the whole backlog, several times and in turn. Each keeps its median."""
    peaks, runs = [], [[] for _ in workers]
    for worker in workers:
        with worker.tree.peak() as samples:
            await worker.render(*_some(paths))
        await worker.tree.quiet()
        peaks.append(max(samples))
    for _ in range(BACKLOG_ROUNDS):
        for worker, own in zip(workers, runs, strict=True):
            cpu, seconds = worker.tree.cpu(), await worker.render(*paths)
            own.append((seconds, worker.tree.cpu() - cpu))
            await worker.tree.quiet()
    medians = map(statistics.median_low, runs)
    return [
        Cost(worker.name, [seconds / len(paths)] * len(paths), cpu, peak)
        for worker, (seconds, cpu), peak in zip(workers, medians, peaks, strict=True)
    ]


async def _warmed(contender, paths, is_cold):
    """Measure its memory, on files that also fill its caches."""
    with contender.tree.peak() as samples:
        for path in _some(paths):
            await contender.render(path, may_fail=True)
        await contender.tree.quiet()
    if is_cold:
        await contender.go_cold()
    return Cost(contender.name, [], -contender.tree.cpu(), max(samples))


def _some(paths):
    return list(dict.fromkeys(paths[:: max(2, len(paths) // 8)]))


def since(start):
    return time.perf_counter() - start
