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
from thumbnailer.library.lifecycle import claim_condition, tenant_turns
from thumbnailer.library.migrate import Migrate, prepare
from thumbnailer.library.queues import RENDER
from thumbnailer.settings import Settings

from .measuring import since
from .rivals import installation, worker

JOBS = 1000
ROUNDS = 9
BACKFILL = 100_000
FILL = """SELECT count(thumbnailer.submit(gen_random_uuid()::text, 'o', 'n', 'x'))
    FROM generate_series(1, %s)"""
# One job in eleven is deferred, so every tenant has some.
FILL_TENANTS = """
    WITH numbers AS (SELECT gen_random_uuid()::text AS id, generate_series(1, %s) AS number)
    INSERT INTO thumbnailer.documents (id, owner, name, source_key, tenant)
    SELECT id, 'o', 'n', CASE number %% 11 WHEN 0 THEN 'deferred' ELSE 'due' END, number %% %s
    FROM numbers"""
QUEUE_ALL = """SELECT thumbnailer._queue(array_agg(id::text), 0,
      CASE source_key WHEN 'deferred' THEN now() + interval '1 day' END)
    FROM thumbnailer.documents WHERE state = 'pending' GROUP BY source_key"""


async def claims(cluster):
    """Claim and fenced completion on each pg-boss, beside its own at batch size 1."""
    for release in RELEASES:
        for tenants in 1, 100, 10_000:
            library = Installation(cluster)
            library.sql(construction_plan(release))
            schema = await library.migrate()
            ours, theirs, ratio = await _rates(library, schema, release, tenants)
            await library.close()
            yield (
                f"Claim and complete on schema {schema.version}, {tenants:,} tenants",
                *(f"{ours:.0f} jobs/s", f"pg-boss {theirs:.0f} jobs/s"),
                f"{ratio:.2f}× its rate",
            )


async def _rates(library, schema, release, tenants):
    """The disk's speed drifts, so each of our rounds is compared with the one beside it."""
    async with job_pool(library.url, 1) as pool:
        # As on a worker that sat idle: it has planned its statements for an empty table.
        library.sql("VACUUM ANALYZE")
        library.sql(FILL, 10)
        await claim_and_complete(jobs := Jobs(pool, schema), turns := tenant_turns(), 10)
        library.sql(FILL_TENANTS, BACKFILL, tenants), library.sql(QUEUE_ALL)
        library.sql("VACUUM ANALYZE")
        ours, theirs = [], []
        for _ in range(ROUNDS):
            ours.append(JOBS / await claim_and_complete(jobs, turns, JOBS))
            # With no ordered index, pg-boss 12.27 sorts the whole backlog for each job.
            count = JOBS // 20 if release == "pg-boss-oldest" else JOBS
            theirs.append(count / _pg_boss(library, release, count))
    ratios = [our / their for our, their in zip(ours, theirs, strict=True)]
    return map(statistics.median, (ours, theirs, ratios))


async def claim_and_complete(jobs, turns, count):
    start = time.perf_counter()
    for _ in range(count):
        claim = await jobs.claim(RENDER, claim_condition(), turns)
        with turns.taken(claim):
            async with jobs.pool.connection() as connection:
                await jobs.complete(connection, claim)
    return since(start)


def _pg_boss(library, release, count):
    script = ROOT / "benchmarks/contenders/pgboss.js"
    return float(subprocess.check_output([NODE, script, release, library.url, RENDER, str(count)]))


async def plans(cluster):
    """Pages that a job reads on each pg-boss, with our index and without."""
    for release in RELEASES:
        costs = []
        for change in "SELECT", 'DROP INDEX pgboss."turns_thumbnail-render"':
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
