import re
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import ROOT, eventually

from .measuring import Tree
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
      SELECT id, '{TAG}', 181, 256, 1, '', 1, now(), 'image' FROM thumbnailer.documents"""
RANDOM_REQUESTS = f"""
    request = function()
      return wrk.format(nil, "/v1/documents/" .. math.random({DOCUMENTS}) .. "/thumbnail")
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
                rounds = [[_load(url, library.token()) for url in servers] for _ in range(ROUNDS)]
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
        *(f"{ours / theirs:.2f}× its rate", "at least 0.5×", ours >= theirs / 2),
    )


def _load(url, token):
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "requests.lua")).write_text(RANDOM_REQUESTS)
        headers = ["-H", f"Authorization: Bearer {token}", "-H", f'If-None-Match: "{TAG}"']
        report = subprocess.check_output(
            ["wrk", "-t1", "-c32", f"-d{SECONDS}", "-s", script, *headers, url], text=True
        )
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])
