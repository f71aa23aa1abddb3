"""A later page and its text, through every interface, of a small file and one ten times as long."""

import tempfile
import time
import uuid
from functools import partial
from pathlib import Path

import aiohttp

from tests.support.api import Api, path_of
from thumbnailer.render import FORMATS, Renderer

from .formats import by_command, by_post
from .growing import GROWING
from .measuring import since
from .rivals import worker

WITH_PAGES = (
    "pdf",
    "docx",
    "pptx",
    "xlsx",
    "doc",
    "xls",
    "html",
    "eml",
    "ipynb",
    "text",
    "csv",
    "zip",
)
PAGE, SIZE = 2, 1024


async def later_pages(cluster):
    """Page 2 and its text from an unopened file, by the command, Python, POST and GET."""
    settings = {"keep_warm": False, "page_cache_bytes": "1GiB", "page_text": True}
    async with (
        worker(cluster, role="serve", **settings) as us,
        Renderer() as renderer,
        aiohttp.ClientSession() as client,
    ):
        api = Api(us.service, us.library, client)
        interfaces = {
            "command": _by_command,
            "Python": partial(_in_python, renderer),
            "POST": partial(_by_post, api),
            "GET": partial(_by_get, api),
        }
        for format in WITH_PAGES:
            unit, count, make = GROWING[format]
            for length in count, 10 * count:
                with tempfile.TemporaryDirectory() as folder:
                    path = Path(folder, FORMATS[format].sample_name)
                    path.write_bytes(make(length))
                    await renderer.render(path)  # This starts the engines that the file needs.
                    cells = []
                    for wanted in "webp", "text":
                        times = []
                        for name, interface in interfaces.items():
                            times.append(f"{name} {await interface(path, wanted) * 1000:.0f}")
                            await us.tree.quiet()
                        cells.append(f"{wanted}: {', '.join(times)} ms")
                yield f"Page {PAGE} of `{format}` of {length:,} {unit}", *cells, ""


async def _by_command(path, format):
    options = "--page", str(PAGE), "--size", str(SIZE), "--format", format
    return await by_command(path, *options, "-o", "-")


async def _in_python(renderer, path, format):
    start = time.perf_counter()
    await renderer.render(path, size=SIZE, page=PAGE, format=format)
    return since(start)


async def _by_post(api, path, format):
    return await by_post(api, path, f"&page={PAGE}&size={SIZE}&format={format}")


async def _by_get(api, path, format):
    """The document already has its thumbnail, and none of its pages is cached."""
    id = uuid.uuid4().hex
    await api("PUT", path_of(id, f"?name={path.name}"), data=memoryview(path.read_bytes()))
    assert (await api("GET", path_of(id, "/thumbnail?wait=60"))).status == 200
    start = time.perf_counter()
    assert (await api("GET", path_of(id, f"/pages/{PAGE}?format={format}&wait=60"))).status == 200
    return since(start)
