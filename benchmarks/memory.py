from itertools import cycle, islice

from tests.support.processes import descendants, eventually

from .files import drawable
from .rivals import worker

IDLE_TIMEOUT = 10


async def worker_memory(cluster):
    """A worker's whole process tree over 2,000 documents of every format."""
    paths = drawable()
    # In strides, so that any stretch has every format.
    mixed = cycle([path for start in range(7) for path in paths[start::7]])
    async with worker(cluster, browser_idle_timeout=IDLE_TIMEOUT) as us:
        with us.tree.peak() as samples:
            await us.render(*islice(mixed, 300))
            await us.tree.quiet()
        early = us.tree.megabytes()
        await us.render(*islice(mixed, 1700))
        await us.tree.quiet()
        late = us.tree.megabytes()
        await eventually(lambda: not descendants(of=us.service.process.pid))
        closed = us.tree.megabytes()
    peak, drift = max(samples), late / early - 1
    yield "Worker, browser closed", f"{closed:.0f} MB", "", "", "under 150 MB", closed < 150
    yield "Worker, peak over every file", f"{peak:.0f} MB", "", "", "under 1 GB", peak < 1000
    yield (
        *("Worker at rest after 2,000 documents", f"{late:.0f} MB", f"after 300: {early:.0f} MB"),
        *(f"{drift:+.1%}", "within 10%", abs(drift) <= 0.1),
    )
