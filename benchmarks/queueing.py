import asyncio
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from pgboss_consumer import Jobs, job_pool
from tests.support.installation import Installation
from tests.support.pgboss import RELEASES, construction_plan
from tests.support.processes import NODE, ROOT, eventually
from tests.worker.test_plans import pages_by_backlog
from thumbnailer.library.lifecycle import claim_condition
from thumbnailer.library.migrate import Migrate, prepare
from thumbnailer.library.queues import RENDER
from thumbnailer.settings import Settings

from .measuring import since
from .rivals import installation, worker

JOBS = 1000
ROUNDS = 3
BACKFILL = 100_000
FILL = """SELECT count(thumbnailer.submit(gen_random_uuid()::text, 'o', 'n', 'x'))
    FROM generate_series(1, %s)"""


async def claims(cluster):
    """Claim and fenced completion, beside pg-boss at batch size 1."""
    for waiting in 1000, 100_000:
        async with installation(cluster) as library, job_pool(library.url, 1) as pool:
            # As on a worker that sat idle: it has planned its statements for an empty table.
            library.sql("VACUUM ANALYZE")
            library.sql(FILL, 10)
            await _ours(jobs := Jobs(pool, library.schema), 10)
            library.sql(FILL, waiting - JOBS)
            rates = {lambda: _ours(jobs, JOBS): [], lambda: _pg_boss(library): []}
            for _ in range(ROUNDS):
                for consume, measured in rates.items():
                    library.sql(FILL, JOBS)
                    measured.append(JOBS / await consume())
        ours, theirs = map(statistics.median, rates.values())
        yield (
            f"Claim and complete, {waiting:,} waiting",
            *(f"{ours:.0f} jobs/s", f"pg-boss {theirs:.0f} jobs/s"),
            f"{ours / theirs:.2f}× its rate",
        )


async def _ours(jobs, count):
    start = time.perf_counter()
    for _ in range(count):
        claim = await jobs.claim(RENDER, claim_condition())
        async with jobs.pool.connection() as connection:
            await jobs.complete(connection, claim)
    return since(start)


async def _pg_boss(library):
    script = ROOT / "benchmarks/contenders/pgboss.js"
    return float(subprocess.check_output([NODE, script, library.url, RENDER, str(JOBS)]))


async def plans(cluster):
    """Pages that a job reads on each pg-boss, with our index and without."""
    for release in RELEASES:
        costs = []
        for change in "SELECT", 'DROP INDEX pgboss."claims_thumbnail-render"':
            library = Installation(cluster)
            library.sql(construction_plan(release))
            await library.migrate()
            library.sql(change)
            schema = await prepare(library.url, Settings(), Migrate.NEVER)
            costs.append(await pages_by_backlog(library, schema, BACKFILL))
            await library.close()
        (empty, *full), (_, *without) = costs
        yield (
            f"A job on schema {schema.version}, {BACKFILL:,} due and {2 * BACKFILL:,} deferred",
            *(f"{max(full)} pages", f"without our index {max(without):,}"),
            f"{max(full) / empty:.1f}× a short queue's",
        )


async def locks(cluster):
    """An upload behind documents that an open transaction holds."""
    for count in 1000, BACKFILL:
        async with installation(cluster) as library:
            library.sql(FILL, count)
            with library.connect() as application:
                application.execute(
                    "SELECT thumbnailer.grant_view(id, 'x') FROM thumbnailer.status"
                )
                await library.start("worker", keep_warm=False)
                waits = []
                for id in "abcde":
                    start = time.perf_counter()
                    library.submit(id)
                    await library.settled(id)
                    waits.append(since(start))
        yield (
            f"An upload behind {count:,} locked documents, worst of 5",
            *(f"{max(waits):.2f} s", "", ""),
        )


async def pickup(cluster):
    """From the commit of an upload to the start of its job."""
    async with worker(cluster) as us:
        committed = []
        with us.library.connect(autocommit=True) as application:
            for number in range(200):
                with application.transaction():
                    application.execute(
                        "SELECT thumbnailer.submit(%s, 'o', 'n', 'x')", [str(number)]
                    )
                    [row] = application.execute("SELECT clock_timestamp() AS now").fetchall()
                committed.append(row["now"])
                await us.library.settled(str(number))
        started = [job["started_on"] for job in us.library.jobs()]
    waits = [
        (start - commit).total_seconds() * 1000
        for start, commit in zip(started, committed, strict=True)
    ]
    p95 = statistics.quantiles(waits, n=20)[-1]
    median = f"median {statistics.median(waits):.1f} ms"
    yield "Commit to start of job, 200 uploads", f"{median}, p95 {p95:.1f} ms", "", ""


async def backfill(cluster):
    """Importing a folder, and an upload while its backlog is drawn."""
    with tempfile.TemporaryDirectory() as store:
        for number in range(BACKFILL):
            Path(store, f"{number}.txt").write_text("Some words")
        async with worker(cluster, source_store=store) as us:
            library, start, sizes = us.library, time.perf_counter(), []
            importing = library.launch("import", ".", "--owner", "o", source_store=store).process
            while importing.poll() is None:
                sizes.append(psutil.Process(importing.pid).memory_info().rss / 1e6)
                await asyncio.sleep(0.5)
            seconds, ahead = since(start), []
            for number in range(20):
                library.submit(id := f"fresh {number}")
                submitted = library.value("SELECT clock_timestamp()")
                await eventually(lambda id=id: library.thumbnail(id))
                ahead.append(library.value(AHEAD, submitted, id))
            queue = json.loads(library.run("status", "--json").stdout)["queue"]
    yield (
        f"Import of {BACKFILL:,} files, then 20 uploads",
        f"{seconds:.0f} s ({sizes[len(sizes) // 4]:.0f} MB early, {max(sizes):.0f} MB at most)",
        f"{queue['waiting']:,} still waiting",
        f"{sum(ahead)} backfill jobs started ahead of an upload",
    )


AHEAD = """SELECT count(*) FROM pgboss.job WHERE priority < 0 AND started_on BETWEEN %s
    AND (SELECT started_on FROM pgboss.job WHERE singleton_key = %s)"""
