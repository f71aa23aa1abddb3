import asyncio
import random
import re
from contextlib import suppress
from pathlib import Path

import aiohttp
import psutil

from tests.support.api import Api, path_of

from .files import drawable
from .reading import served
from .rivals import SUBMIT, installation

MIB = 250
TABLES = """SELECT (SELECT sum(pg_total_relation_size('thumbnailer.' || name))
      FROM unnest(ARRAY['documents', 'thumbnails', 'grants', 'names']) AS name)::float8 AS rows,
    pg_total_relation_size('thumbnailer.previews') AS previews,
    pg_total_relation_size('thumbnailer.pages') AS cache"""


async def storage(cluster):
    """What each document adds to the tables and their indexes, without its original."""
    async with served(cluster) as (us, api):
        library, paths = us.library, drawable()
        [empty] = library.sql(TABLES)
        await us.render(*paths)
        for row in library.sql("SELECT id FROM thumbnailer.documents"):
            await api("GET", path_of(row["id"], "/pages/1?wait=60"))
        await us.tree.quiet()
        pages = library.value("SELECT count(*) FROM thumbnailer.pages WHERE image IS NOT NULL")
        [full] = library.sql(TABLES)
    rows, previews, cache = ((full[name] - empty[name]) / 1000 for name in full)
    yield (
        f"Storage for each of {len(paths)} documents",
        f"{rows / len(paths):.1f} kB",
        f"previews of 512 and 1024: {previews / len(paths):.0f} kB more",
        f"a cached page of 1024 px: {cache / pages:.0f} kB",
    )


async def originals(cluster):
    """The private memory of a PostgreSQL backend that stores a large file."""
    content = random.Random(1).randbytes(MIB * 2**20)
    async with installation(cluster) as library, aiohttp.ClientSession() as client:
        api = Api(await library.start("serve", "--no-worker"), library, client)

        async def upload():
            assert (await api("PUT", path_of("a"), data=memoryview(content))).status == 202

        def peak_of(query, id, plans="auto"):
            def run():
                with library.connect() as application:
                    application.execute(f"SET plan_cache_mode = {plans}")
                    application.execute(query, [id, "n", content])

            return _peak_of_backends(cluster, asyncio.to_thread(run))

        peak = await _peak_of_backends(cluster, upload())
        yield f"HTTP upload of {MIB} MiB", f"{peak:.0f} MiB", "", ""
        library.sql("CREATE TABLE files (id text, name text, content bytea)")
        for plans in "auto", "force_generic_plan":
            peak = await peak_of(SUBMIT, plans, plans)
            plain = await peak_of("INSERT INTO files VALUES (%s, %s, %s)", plans, plans)
            yield (
                f"`submit` of {MIB} MiB, `plan_cache_mode = {plans}`",
                *(f"{peak:.0f} MiB", f"a plain INSERT {plain:.0f} MiB"),
                f"{peak / MIB:.1f}× the file",
            )


async def _peak_of_backends(cluster, work):
    server = psutil.Process(int((cluster.folder / "postmaster.pid").read_text().split()[0]))
    work, peak = asyncio.ensure_future(work), 0
    while not work.done():
        for backend in server.children():
            with suppress(OSError, TypeError):  # it has ended
                status = Path(f"/proc/{backend.pid}/status").read_text()
                peak = max(peak, int(re.search(r"RssAnon:\s+(\d+)", status)[1]) / 1024)
        await asyncio.sleep(0.005)
    work.result()
    return peak
