from itertools import cycle, islice

from fixtures import SAMPLES

from .files import drawable
from .options import options
from .rivals import worker

IDLE_TIMEOUT = 10
IDLE_CLOSES, SHORT_IDLE_TIMEOUT = 500, 0.1


async def worker_memory(cluster):
    """A worker's whole process tree, over a backlog of every file and the rest after it."""
    cells = []
    for command in None, *filter(None, [options.baseline]):
        async with worker(cluster, command, browser_idle_timeout=IDLE_TIMEOUT) as process:
            with process.tree.peak() as samples:
                await process.render(*drawable(), may_fail=True)
                await process.tree.quiet()
            resting = process.tree.megabytes()
            await process.go_cold()
            sizes = max(samples), resting, process.tree.megabytes()
            cells.append([f"{'baseline ' * bool(command)}{size:.0f} MB" for size in sizes])
    states = f"peak over {len(drawable())} files", "idle after them", "engines closed"
    for state, ours, *baseline in zip(states, *cells, strict=True):
        yield f"Worker's memory, {state}", ours, "".join(baseline), ""


async def drift(cluster):
    """Whether a worker grows over 2,000 documents."""
    paths, sizes = drawable(), []
    async with worker(cluster) as us:
        for count in 300, 1700:
            await us.render(*islice(cycle(paths), count), *paths[:20])
            await us.tree.quiet()
            sizes.append(us.tree.megabytes())
    early, late = sizes
    work = "Worker's memory, idle after 2,000 documents"
    yield work, f"{late:.0f} MB", f"after 300: {early:.0f} MB", f"{late / early - 1:+.1%}"


async def idle_closes(cluster):
    """Whether a cold worker grows, when it closes its engines after each of 500 documents."""
    paths = cycle(SAMPLES / name for name in ("report.pdf", "plan.pptx", "morning.heic"))
    sizes = []
    async with worker(cluster, browser_idle_timeout=SHORT_IDLE_TIMEOUT) as us:
        for path in islice(paths, IDLE_CLOSES):
            await us.render(path)
            await us.go_cold()
            sizes.append(us.tree.megabytes())
    early, late = max(sizes[:100]), max(sizes[-100:])
    work = f"Worker's memory, cold, at most in the last 100 of {IDLE_CLOSES} idle closes"
    yield work, f"{late:.0f} MB", f"in the first 100: {early:.0f} MB", f"{late / early - 1:+.1%}"
