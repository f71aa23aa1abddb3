"""Each contender, as something with a process `tree` and a `render(path)` that returns seconds."""

import asyncio
import json
import sys
import tempfile
import time
import uuid
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import psycopg

from tests.support.installation import Installation
from tests.support.processes import ROOT

from .measuring import Tree, since

PYTHONS = {"preview_generator": ROOT / ".venv/peers/bin/python", "libreoffice": "/usr/bin/python3"}
SUBMIT = "SELECT thumbnailer.submit(%s, 'owner', %s, content => %s)"


@asynccontextmanager
async def contender(name):
    """One of contenders/, which reads a path a line and answers with the seconds that it took."""
    with tempfile.TemporaryDirectory() as scratch:
        process = await asyncio.create_subprocess_exec(
            *(PYTHONS.get(name, sys.executable), "-m", f"benchmarks.contenders.{name}", scratch),
            cwd=ROOT,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )

        async def render(path):
            process.stdin.write(f"{path}\n".encode())
            return float(await process.stdout.readline())

        try:
            yield SimpleNamespace(tree=Tree(process.pid), render=render)
        finally:
            process.stdin.close()
            await process.wait()


@asynccontextmanager
async def installation(cluster):
    library = Installation(cluster)
    try:
        library.schema = await library.migrate()
        yield library
    finally:
        await library.close()


@asynccontextmanager
async def worker(cluster, **settings):
    """A real worker with default settings. Its time runs from the commit to the last notice."""
    async with (
        installation(cluster) as library,
        await psycopg.AsyncConnection.connect(library.url, autocommit=True) as application,
    ):
        service = await library.start("worker", **settings)
        await application.execute(f"LISTEN {library.value('SELECT thumbnailer.channel()')}")

        async def render(*paths: Path):
            async with application.transaction():
                for path in paths:
                    await application.execute(
                        SUBMIT, [uuid.uuid4().hex, path.name, path.read_bytes()]
                    )
            start = time.perf_counter()
            notices = [
                json.loads(it.payload) async for it in application.notifies(stop_after=len(paths))
            ]
            assert all(notice["state"] == "ready" for notice in notices), service.output
            return since(start)

        tree = Tree(service.process.pid)
        await tree.quiet()
        yield SimpleNamespace(tree=tree, render=render, library=library, service=service)
