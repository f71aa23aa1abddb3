"""Each contender, as something with a process `tree` and a `render(path)` that returns seconds."""

import asyncio
import json
import math
import shlex
import sys
import tempfile
import time
import uuid
from contextlib import asynccontextmanager
from types import SimpleNamespace

import psycopg

from tests.support.installation import Installation
from tests.support.processes import ROOT

from .measuring import Tree, since

PYTHONS = {"preview_generator": ROOT / ".venv/peers/bin/python", "libreoffice": "/usr/bin/python3"}
NAMES = {
    "preview_generator": "preview-generator",
    "libreoffice": "resident LibreOffice",
    "vips": "bare pyvips",
}
CHANNEL = (
    "SELECT coalesce(to_jsonb(i) ->> 'channel', 'thumbnailer') FROM thumbnailer.installation i"
)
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

        async def render(path, may_fail=False):
            process.stdin.write(f"{path}\n".encode())
            seconds = float(await process.stdout.readline())
            assert may_fail or not math.isnan(seconds), f"{name} failed on {path}"
            return seconds

        try:
            tree = Tree(process.pid)
            label = NAMES.get(name, name)
            yield SimpleNamespace(name=label, tree=tree, render=render, go_cold=tree.quiet)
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
async def worker(cluster, command=None, name="", role="worker", **settings):
    """A real worker with default settings, of this version or of another's `command`."""
    library = Installation(cluster, has_libreoffice=True)
    wrapper = ("sh", "-c", f'exec {shlex.quote(str(command))} "$@"') if command else ()
    try:
        service = await library.start(role, wrapper=wrapper, **settings)
        async with await psycopg.AsyncConnection.connect(
            library.url, autocommit=True
        ) as connection:
            await connection.execute(f"LISTEN {library.value(CHANNEL)}")
            value = Worker(name, library, service, connection, settings)
            await value.tree.quiet()
            yield value
    finally:
        await library.close()


class Worker:
    def __init__(self, name, library, service, application, settings):
        self.name, self.library, self.service = name, library, service
        self.tree = Tree(service.process.pid)
        self._application = application
        self._settings = settings

    async def render(self, *paths, may_fail=False):
        """The time from the commit of the uploads to the last notice, or NaN if one failed."""
        async with self._application.transaction():
            for path in paths:
                upload = [uuid.uuid4().hex, path.name, path.read_bytes()]
                await self._application.execute(SUBMIT, upload)
        start = time.perf_counter()
        are_ready = await self.settled(len(paths))
        assert are_ready or may_fail, self.service.output
        return since(start) if are_ready else math.nan

    async def go_cold(self):
        """Wait until the worker has closed what it closes when idle."""
        await self.tree.quiet()
        await asyncio.sleep(self._settings["browser_idle_timeout"])
        await self.tree.quiet()

    async def draws(self, path):
        return not math.isnan(await self.render(path, may_fail=True))

    async def settled(self, count):
        """Wait for so many documents, and return whether all are ready."""
        notices = self._application.notifies(stop_after=count)
        return all([json.loads(notice.payload)["state"] == "ready" async for notice in notices])
