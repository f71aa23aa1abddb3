import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aiohttp

from tests.support.api import Api
from tests.support.processes import ROOT, eventually
from thumbnailer.render import RENDERER_VERSION

from .measuring import Tree, since
from .rivals import installation

DOCUMENTS = 1_000_000
TAG = "0" * 32
SECONDS = 5
ROUNDS = 3
FILL = f"""
    SET session_replication_role = replica;  -- skips checking the foreign keys
    INSERT INTO thumbnailer.documents (id, owner, name, state)
      SELECT n, 'owner', n || '.pdf', 'ready' FROM generate_series(1, {DOCUMENTS}) n;
    INSERT INTO thumbnailer.grants SELECT id, owner, position FROM thumbnailer.documents;
    INSERT INTO thumbnailer.thumbnails
      SELECT id, '{TAG}', 181, 256, 1, '', {RENDERER_VERSION}, now(), 'image'
      FROM thumbnailer.documents"""
RULES = """CREATE FUNCTION public.can_view(text, text[]) RETURNS SETOF text LANGUAGE sql STABLE
    AS 'SELECT document_id FROM thumbnailer.grants WHERE subject = $1 AND document_id = ANY ($2)'"""
RANDOM_REQUESTS = f"""
    request = function()
      return wrk.format(nil, "/v1/documents/" .. math.random({DOCUMENTS}) .. "/ROUTE")
    end
    response = function(status) assert(status == 304) end"""


async def revalidation(cluster):
    """304s a second under wrk, beside a bare aiohttp handler with one indexed query."""
    async with installation(cluster) as library:
        library.sql(FILL)
        library.sql("VACUUM ANALYZE")
        library.sql("CHECKPOINT")
        api = await library.start("serve", "--no-worker")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            command = [
                sys.executable,
                "-m",
                "benchmarks.contenders.bare_handler",
                library.url,
                str(listener.fileno()),
            ]
            bare = subprocess.Popen(
                command, cwd=ROOT, pass_fds=[listener.fileno()], stdout=subprocess.PIPE
            )
            try:
                await eventually(bare.stdout.readline)
                servers = {
                    api.url: api.process,
                    f"http://127.0.0.1:{listener.getsockname()[1]}": bare,
                }
                rounds = [[load(url, library.token()) for url in servers] for _ in range(ROUNDS)]
                ours, theirs = map(statistics.median, zip(*rounds, strict=True))
                our_size, their_size = (
                    Tree(process.pid).megabytes() for process in servers.values()
                )
            finally:
                bare.terminate()
                bare.wait()
    yield (
        f"304s, {DOCUMENTS:,} documents, 32 connections",
        *(
            f"{ours:,.0f}/s ({our_size:.0f} MB)",
            f"bare aiohttp {theirs:,.0f}/s ({their_size:.0f} MB)",
        ),
        f"{ours / theirs:.2f}× its rate",
    )


async def lookup(cluster):
    """Looking up 200 documents at once, beside asking for one."""
    async with installation(cluster) as library, aiohttp.ClientSession() as client:
        library.sql(FILL)
        library.sql("VACUUM ANALYZE")
        api = Api(await library.start("serve", "--no-worker"), library, client)
        headers, chance = {"Authorization": f"Bearer {library.token()}"}, random.Random(1)

        async def timed(method, path, **body):
            start = time.perf_counter()
            async with client.request(method, api.url + path, headers=headers, **body) as response:
                await response.read()
            assert response.status == 200
            return since(start)

        many, one = [], []
        for _ in range(300):
            *ids, id = map(str, chance.sample(range(1, DOCUMENTS), 201))
            many.append(await timed("POST", "/v1/lookup", json={"ids": ids}))
            one.append(await timed("GET", f"/v1/documents/{id}"))
    many, one = statistics.median(many) * 1000, statistics.median(one) * 1000
    work = f"Lookup of 200 in {DOCUMENTS:,} documents, median"
    yield work, f"{many:.1f} ms", f"one document {one:.1f} ms", f"{many / one:.1f}× the time"


async def listing(cluster):
    """Listing a subject's three documents, the oldest of a million."""
    async with installation(cluster) as library, aiohttp.ClientSession() as client:
        library.sql(FILL)
        library.sql("SELECT thumbnailer.grant_view(n::text, 'few') FROM generate_series(1, 3) n")
        library.sql(RULES)
        library.sql("VACUUM ANALYZE")
        for settings in {}, {"access": "sql", "access_function": "public.can_view"}:
            api = Api(await library.start("serve", "--no-worker", **settings), library, client)
            token, start, pages = library.token("few", manage=True), time.perf_counter(), []
            while not pages or pages[-1]["next"]:
                cursor = pages[-1]["next"] if pages else ""
                pages.append((await api("GET", f"/v1/documents?cursor={cursor}", token)).data)
            assert sum(len(page["documents"]) for page in pages) == 3
            yield (
                f"Listing 3 of {DOCUMENTS:,} documents, by {settings.get('access', 'grants')}",
                *(f"{since(start):.2f} s", "", f"{len(pages)} requests"),
            )


def load(url, token, route="thumbnail"):
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "requests.lua")).write_text(RANDOM_REQUESTS.replace("ROUTE", route))
        headers = ["-H", f"Authorization: Bearer {token}", "-H", f'If-None-Match: "{TAG}"']
        report = subprocess.check_output(
            ["wrk", "-t1", "-c32", f"-d{SECONDS}", "-s", script, *headers, url], text=True
        )
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])
