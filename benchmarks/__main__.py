import argparse
import asyncio
import inspect
import os
import platform
from pathlib import Path

import psutil

from tests.support.installation import temporary_cluster

from . import (
    formats,
    interfaces,
    memory,
    pages,
    queueing,
    reading,
    rendering,
    scale,
    serving,
    sharing,
    storing,
)
from .options import options

SECTIONS = {
    "backlog": rendering.backlog,
    "idle": rendering.idle,
    "cold": rendering.cold,
    "photos": rendering.photos,
    "previews": rendering.previews,
    "pages": pages.pages,
    "memory": memory.worker_memory,
    "drift": memory.drift,
    "closes": memory.idle_closes,
    "formats": formats.every_format,
    "later": interfaces.later_pages,
    "serving": serving.revalidation,
    "reading": reading.reading,
    "longread": reading.long_read,
    "page304s": reading.page_revalidation,
    "lookup": serving.lookup,
    "listing": serving.listing,
    "claims": queueing.claims,
    "plans": queueing.plans,
    "locks": queueing.locks,
    "pickup": queueing.pickup,
    "turns": sharing.turns,
    "backfill": queueing.backfill,
    "scale": scale.scale,
    "storage": storing.storage,
    "originals": storing.originals,
}


def parse_options():
    listed = "\n".join(
        f"  {name:11}{inspect.getdoc(section)}" for name, section in SECTIONS.items()
    )
    parser = argparse.ArgumentParser(
        "benchmarks/run", epilog=listed, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("sections", nargs="*", help="by default, all")
    add("--files", nargs="+", type=Path, default=[], help="folders; by default, the fixtures")
    add("--baseline", type=Path, help="the `thumbnailer` command of another version, as a peer")
    parser.parse_args(namespace=options)
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if missing := [str(file) for file in options.files if not file.is_dir()]:
        parser.error(f"no such folder: {', '.join(missing)}")


async def main():
    parse_options()
    gigabytes = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} {platform.machine()} cores, {gigabytes:.0f} GiB.\n")
    print("| Work | Thumbnailer | Beside | Result |\n|---|---|---|---|")
    with temporary_cluster() as cluster:
        for name in options.sections or SECTIONS:
            async for row in SECTIONS[name](cluster):
                print(f"| {' | '.join(row)} |", flush=True)


asyncio.run(main())
