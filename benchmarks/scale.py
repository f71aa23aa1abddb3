"""The queue and the catalogue in a large library, beside a small one."""

import json
import random
import statistics
import time

import aiohttp

from pgboss_consumer import Jobs, job_pool
from tests.support.api import Api
from thumbnailer.database import DocumentPool, fetch_all
from thumbnailer.library import backlog, forbidden, lifecycle
from thumbnailer.library.migrate import Migrate, prepare
from thumbnailer.library.queues import RENDER
from thumbnailer.render import RENDERER_VERSION
from thumbnailer.settings import Settings

from .measuring import since
from .queueing import claim_and_complete
from .rivals import installation

SIZES = (50_000, 5_000_000)
TENANT_SIZE = 5000
# Tenants' documents are mixed. Of each 100, 20 are queued, 5 pending, 2 failed and the rest ready.
FILL = f"""
    SET session_replication_role = replica;  -- skips the triggers and the foreign keys
    SET synchronous_commit = off;
    INSERT INTO thumbnailer.documents (
        id, owner, tenant, name, source_key, format, refused_version, state, error_code)
      SELECT lpad(n::text, 36, '0'), 'user ' || n % (SIZE / 500),
        'tenant ' || n % (SIZE / {TENANT_SIZE}), n || '.pdf', 'files/' || n, 'pdf',
        {RENDERER_VERSION}, state, CASE state WHEN 'failed' THEN 'corrupt' END
      FROM generate_series(1, SIZE) n, abs(hashint4(n) % 100) lot, LATERAL (SELECT CASE
        WHEN lot < 25 THEN 'pending' WHEN lot < 27 THEN 'failed' ELSE 'ready' END AS state) its;
    INSERT INTO thumbnailer.grants SELECT id, 'viewer', position FROM thumbnailer.documents;
    INSERT INTO thumbnailer.thumbnails
      SELECT id, 'tag', 181, 256, 1, '', {RENDERER_VERSION}, now(), 'image'
      FROM thumbnailer.documents WHERE state = 'ready'"""


async def scale(cluster):
    """Claims, lookups and one tenant's commands, among 5 million documents and a million jobs."""
    small, large = [await _measure(cluster, size) for size in SIZES]
    for work, seconds in large.items():
        yield (
            f"{work}, among {SIZES[1]:,} documents",
            *(f"{1000 * seconds:,.1f} ms", f"among {SIZES[0]:,}: {1000 * small[work]:,.1f} ms"),
            f"{seconds / small[work]:.1f}× the time",
        )


async def _measure(cluster, size):
    async with installation(cluster) as library:
        library.sql(FILL.replace("SIZE", str(size)))
        for _ in range(size // 50_000):
            library.sql("SELECT thumbnailer.enqueue_pending(10000)")
        library.sql("VACUUM ANALYZE"), library.sql("CHECKPOINT")
        return await measure(library, size)


async def measure(library, size):
    schema = await prepare(library.url, Settings(), Migrate.NEVER)
    return await _queue(library, schema) | await _reads(library, size) | _commands(library)


async def _timed(work, rounds=1):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        await work()
        times.append(since(start))
    return statistics.median(times)


async def _queue(library, schema):
    async with job_pool(library.url, 2) as queue_pool, DocumentPool(library.url, 2) as pool:
        jobs, turns = Jobs(queue_pool, schema), lifecycle.tenant_turns()

        async def clean_up():
            async with pool.transaction(600) as connection:
                await lifecycle.mark_lost(connection, schema.name)
                await fetch_all(connection, forbidden.SAMPLE)

        async def supervise():
            await jobs.sweep(RENDER), await jobs.prune(RENDER)

        chores = {
            "The queue's depth, for metrics": await _timed(lambda: backlog.by_kind(jobs), 3),
            "The cleanup of each minute": await _timed(clean_up, 3),
            "A worker's supervision": await _timed(supervise, 3),
        }
        claims = [await claim_and_complete(jobs, turns, 200) / 200 for _ in range(5)]
        return {"A claim and its completion": statistics.median(claims)} | chores


async def _reads(library, size):
    chance, token = random.Random(1), library.token("viewer")
    async with aiohttp.ClientSession() as client:
        api = Api(await library.start("serve", "--no-worker"), library, client)

        async def look_up(count):
            ids = [f"{number:036}" for number in chance.sample(range(1, size), count)]
            assert (await api("POST", "/v1/lookup", token, json={"ids": ids})).status == 200

        return {
            "A lookup of one document": await _timed(lambda: look_up(1), 200),
            "A lookup of 200, of which 50 move ahead": await _timed(lambda: look_up(200), 20),
        }


def _commands(library):
    def timed(*arguments):
        start = time.perf_counter()
        run = library.run(*arguments)
        assert run.returncode == 0, run.stderr
        return since(start), run.stdout

    status, report = timed("status", "--tenant", "tenant 3", "--json")
    assert sum(json.loads(report)["documents"].values()) == TENANT_SIZE
    times = {
        f"`status --tenant`, for {TENANT_SIZE:,}": status,
        "`retry --all --tenant`": timed("retry", "--all", "--tenant", "tenant 3")[0],
        "`remove --tenant`": timed("remove", "--tenant", "tenant 3")[0],
        "`remove --owner`, for 500": timed("remove", "--owner", "user 4")[0],
        "`status`": timed("status")[0],
    }
    assert not library.value("SELECT count(*) FROM thumbnailer.status WHERE tenant = 'tenant 3'")
    return times
