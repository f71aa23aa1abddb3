"""Every format, through every interface, on a small file and on one ten times as long."""

import statistics
import subprocess
import tempfile
import time
import uuid
from functools import partial
from pathlib import Path

import aiohttp

from tests.support.api import Api, path_of
from tests.support.processes import COMMAND
from thumbnailer.render import FORMATS

from .growing import GROWING
from .measuring import since
from .rivals import contender, worker

ROUNDS = 3


async def every_format(cluster):
    """The command, the Python API, a worker and HTTP, on generated files of two lengths."""
    async with (
        worker(cluster, role="serve", keep_warm=False) as us,
        contender("renderer") as renderer,
        aiohttp.ClientSession() as client,
    ):
        api = Api(us.service, us.library, client)
        interfaces = {
            "command": by_command,
            "Python": renderer.render,
            "worker": us.render,
            "PUT and GET": partial(_by_http, api, us),
            "POST": partial(by_post, api),
        }
        for format, (unit, count, make) in GROWING.items():
            with tempfile.TemporaryDirectory() as folder:
                path, times = Path(folder, FORMATS[format.split()[0]].sample_name), []
                for length in count, 10 * count:
                    path.write_bytes(make(length))
                    times.append(
                        {
                            name: await _median(interface, path)
                            for name, interface in interfaces.items()
                        }
                    )
            small, large = (
                ", ".join(f"{name} {seconds * 1000:.0f}" for name, seconds in duration.items())
                + " ms"
                for duration in times
            )
            growth = times[1]["Python"] / times[0]["Python"]
            yield (
                *(f"`{format}` of {count:,} {unit}", small),
                *(f"ten times the {unit}: {large}", f"{growth:.1f}× the time in Python"),
            )


async def _median(render, path):
    """The first round may have to start an engine. The command always has to."""
    first = await render(path)
    if render is by_command:
        return first
    return statistics.median([await render(path) for _ in range(ROUNDS)])


async def by_command(path, *options):
    command, start = [COMMAND, "render", path, *options], time.perf_counter()
    subprocess.run(command, cwd=path.parent, capture_output=True, check=True)
    return since(start)


async def by_post(api, path, query=""):
    content, start = memoryview(path.read_bytes()), time.perf_counter()
    assert (await api("POST", f"/v1/render?name={path.name}{query}", data=content)).status == 200
    return since(start)


async def _by_http(api, worker, path):
    """From the start of the upload to the last byte of the thumbnail."""
    id, content, start = uuid.uuid4().hex, memoryview(path.read_bytes()), time.perf_counter()
    assert (await api("PUT", path_of(id, f"?name={path.name}"), data=content)).status == 202
    assert (await api("GET", path_of(id, "/thumbnail?wait=60"))).status == 200
    seconds = since(start)
    await worker.settled(1)
    return seconds
