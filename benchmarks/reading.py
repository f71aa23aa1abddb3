"""Pages as a viewer meets them: through the API, the queue, a worker and the cache."""

import asyncio
import statistics
import time
from contextlib import asynccontextmanager

import aiohttp

from tests.support.api import Api, path_of

from . import files
from .measuring import since
from .rivals import installation, worker
from .serving import DOCUMENTS, FILL, TAG, load

SETTINGS = {"page_cache_bytes": "1GiB", "preview_sizes": "512,1024"}
RUN = 20
PAGES = f"""INSERT INTO thumbnailer.pages
      (document_id, number, size, image_format, etag, image, bytes, used_at)
    SELECT id, 1, 1024, 'webp', '{TAG}', 'image', 1, 0 FROM thumbnailer.documents;
    INSERT INTO thumbnailer.page_cache DEFAULT VALUES"""
NEWEST = "SELECT id FROM thumbnailer.documents ORDER BY position DESC LIMIT 1"


@asynccontextmanager
async def served(cluster):
    async with worker(cluster, role="serve", **SETTINGS) as us, aiohttp.ClientSession() as client:
        yield us, Api(us.service, us.library, client)


async def reading(cluster):
    """The first page asked for, the next ones a second apart, and 20 in a row."""
    async with served(cluster) as (us, api):

        async def timed(id, numbers):
            us.library.sql("DELETE FROM thumbnailer.pages WHERE document_id = %s", id)
            await us.tree.quiet()
            start = time.perf_counter()
            for number in numbers:
                response = await api("GET", path_of(id, f"/pages/{number}?wait=60"))
                assert response.status in (200, 422), response.body
            return since(start)

        for format in filter(files.drawable, ["pdf", "docx", "pptx", "xlsx"]):
            covers, firsts, runs, there = [], [], [], []
            for path in files.drawable(format):
                await us.tree.quiet()
                covers.append(await us.render(path))
                id = us.library.value(NEWEST)
                firsts.append(await timed(id, [1]))
                count = (await api("GET", path_of(id, "/pages?wait=60"))).data["count"]
                if count >= RUN:
                    runs.append(await timed(id, range(1, RUN + 1)) / firsts[-1])
                await timed(id, [1])
                for number in range(2, min(count, 8) + 1):
                    await asyncio.sleep(1)
                    there.append((await api("GET", path_of(id, f"/pages/{number}"))).status != 202)
            ratios = [first / cover for first, cover in zip(firsts, covers, strict=True)]
            yield (
                f"{format.upper()}: the first page, median of {len(firsts)}",
                f"{statistics.median(firsts) * 1000:.0f} ms",
                f"its cover with previews {statistics.median(covers) * 1000:.0f} ms",
                f"{statistics.median(ratios):.2f}× the time, at worst {max(ratios):.2f}×",
            )
            yield (
                f"{format.upper()}: the next page, a second later",
                f"{sum(there)} of {len(there)} there",
                "",
                "",
            )
            if runs:
                result = f"{statistics.median(runs):.1f}× one page, at worst {max(runs):.1f}×"
                yield (
                    f"{format.upper()}: {RUN} pages in a row, median of {len(runs)}",
                    "",
                    "",
                    result,
                )


async def page_revalidation(cluster):
    """304s for cached pages, beside those for thumbnails."""
    async with installation(cluster) as library:
        for statement in FILL, PAGES, "VACUUM ANALYZE", "CHECKPOINT":
            library.sql(statement)
        api = await library.start("serve", "--no-worker", **SETTINGS)
        rounds = [
            [load(api.url, library.token(), route) for route in ("pages/1", "thumbnail")]
            for _ in range(5)
        ]
    pages, thumbnails = map(statistics.median, zip(*rounds, strict=True))
    work = f"304s for pages, {DOCUMENTS:,} documents, 32 connections"
    yield (
        work,
        f"{pages:,.0f}/s",
        f"thumbnails {thumbnails:,.0f}/s",
        f"{pages / thumbnails:.2f}× their rate",
    )
