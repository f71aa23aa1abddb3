import argparse
import asyncio
import inspect
import os
import platform

import psutil

from tests.support.installation import temporary_cluster

from . import memory, queueing, rendering, serving, storing
from .files import CORPUS

SECTIONS = {
    "backlog": rendering.backlog,
    "latency": rendering.latency,
    "photos": rendering.photos,
    "scaling": rendering.scaling,
    "claims": queueing.claims,
    "plans": queueing.plans,
    "locks": queueing.locks,
    "pickup": queueing.pickup,
    "backfill": queueing.backfill,
    "revalidation": serving.revalidation,
    "listing": serving.listing,
    "originals": storing.originals,
    "memory": memory.worker_memory,
}


async def main():
    listed = "\n".join(f"  {name:13}{inspect.getdoc(it)}" for name, it in SECTIONS.items())
    parser = argparse.ArgumentParser(
        "benchmarks/run", epilog=listed, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*")
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    gigabytes = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} {platform.machine()} cores, {gigabytes:.0f} GiB.", end=" ")
    print("Files: the corpus." if CORPUS.exists() else "Files: the fixtures.", end="\n\n")
    print("| Work | Thumbnailer | Beside | Result | Target | Met |\n|---|---|---|---|---|---|")
    with temporary_cluster() as cluster:
        for name in chosen:
            async for row in SECTIONS[name](cluster):
                *cells, is_met = row
                print(f"| {' | '.join(cells)} | {'yes' if is_met else '**no**'} |", flush=True)


asyncio.run(main())
