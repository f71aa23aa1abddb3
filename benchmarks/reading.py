"""Pages as a viewer meets them: through the API, the queue, a worker and the cache."""

import asyncio
import statistics
import time
import zipfile
from contextlib import asynccontextmanager

import aiohttp

from tests.support.api import Api, path_of
from thumbnailer.library.pages import RELEASE

from . import files
from .measuring import since
from .rivals import installation, worker
from .serving import DOCUMENTS, FILL, TAG, load

SETTINGS = {"page_cache_bytes": "1GiB", "preview_sizes": "512,1024", "page_text": True}
RUN = 20
PAGES = f"""INSERT INTO thumbnailer.pages
      (document_id, number, size, image_format, etag, image, bytes, used_at,
        edition, release, source)
    SELECT id, 1, 1024, 'webp', '{TAG}', 'image', 1, 0, thumbnailer._edition(documents),
      ARRAY{RELEASE}, '' FROM thumbnailer.documents;
    INSERT INTO thumbnailer.page_cache DEFAULT VALUES"""
RUNS = """SELECT round(extract(epoch FROM completed_on - started_on), 1) AS seconds FROM pgboss.job
    WHERE name = 'thumbnail-page' AND state = 'completed' AND data ->> 'documentId' = %s
    ORDER BY started_on"""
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


async def long_read(cluster):
    """The longest DOCX, read as the viewer does, with its text and a page every 3 s."""
    async with served(cluster) as (us, api):

        async def read(id, number):
            start = time.perf_counter()
            image, text = (
                asyncio.create_task(
                    api("GET", path_of(id, f"/pages/{number}?wait=60&format={each}"))
                )
                for each in ("webp", "text")
            )
            assert (await image).status == 200
            return since(start), text

        paths = files.drawable("docx")
        await us.render(paths[0])
        await us.tree.quiet()
        cover = await us.render(max(paths, key=_markup_size))
        id = us.library.value(NEWEST)
        await us.tree.quiet()
        first, text = await read(id, 1)
        count = asyncio.create_task(api("GET", path_of(id, "/pages?wait=60")))
        waits, number = [], 1
        while not count.done() or number < count.result().data["count"]:
            await asyncio.sleep(3)
            await text
            wait, text = await read(id, number := number + 1)
            waits.append(wait)
        await text
        yield (
            f"Page 1 of {number}",
            *(f"{first * 1000:.0f} ms", f"its cover with previews {cover * 1000:.0f} ms"),
            f"{first / cover:.2f}× the time",
        )
        seconds = us.library.sql(RUNS, id)
        yield (
            "Each later page",
            f"at worst {max(waits):.2f} s, on page {waits.index(max(waits)) + 2}",
            f"{sum(wait > 1 for wait in waits)} took over 1 s",
            f"the runs took {', '.join(str(row['seconds']) for row in seconds)} s",
        )


def _markup_size(path):
    with zipfile.ZipFile(path) as package:
        return package.getinfo("word/document.xml").file_size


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
