"""Upgrades from the last release while it serves a busy application.

The run at full size: `python -m tests.upgrade --documents 1000000`.
"""

import argparse
import asyncio
import json
import random
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from tests.support.api import path_of
from tests.support.installation import Installation, temporary_cluster
from tests.support.pictures import colour_at, is_near, swatch
from tests.support.processes import ROOT, eventually

RELEASE = "55ebd38"
FILL = """
    INSERT INTO thumbnailer.documents (id, owner, name, state, format)
      SELECT 'old ' || n, 'owner', CASE n % 100 WHEN 0 THEN 'Łódź ' ELSE 'scan ' END || n,
        'ready', 'png'
      FROM generate_series(1, {documents}) n;
    INSERT INTO thumbnailer.grants SELECT id, owner, position FROM thumbnailer.documents;
    INSERT INTO thumbnailer.thumbnails
      SELECT id, md5(id), 1, 1, 1, '', 3, now(), id::text::bytea FROM thumbnailer.documents;
    SELECT count(thumbnailer.submit('later ' || n, 'other', 'n', 'x',
        start_after => now() + '1 day'))
      FROM generate_series(1, {documents} / 20) n"""
UNSETTLED = "SELECT count(*) FROM thumbnailer.documents WHERE owner = 'owner' AND state <> 'ready'"
RETRIED = "SELECT count(*) FROM pgboss.job WHERE name = 'thumbnail-render' AND retry_count > 0"
INVALID = "SELECT count(*) FROM pg_index WHERE NOT indisvalid"
MIGRATING = """SELECT count(*) FROM pg_stat_activity
    WHERE state <> 'idle' AND pid <> pg_backend_pid() AND query ~ %s"""
# The statements in the middle of which a migration is killed. Each is held up by an open
# transaction that has run the other statement, so that even a quick one is caught there.
KILL_POINTS = {
    "CONCURRENTLY documents_by_tenant": "LOCK thumbnailer.documents IN ROW EXCLUSIVE MODE",
    "ADD edition|LOCK TABLE": "SELECT FROM thumbnailer.documents LIMIT 1",
    'CONCURRENTLY "(turns|running)_': "LOCK pgboss.job_common IN ROW EXCLUSIVE MODE",
}


@contextmanager
def installed_release():
    """Yield a wrapper that runs the release's own code, built as its users built it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        source, target = Path(folder, "source"), Path(folder, "installed")
        source.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
        pip = [ROOT / ".venv/bin/python", "-m", "pip", "install", "-qq", "--no-deps"]
        subprocess.run([*pip, "--target", target, source], check=True)
        start = "from thumbnailer.cli.main import app; app()"
        command = shlex.join(["env", f"PYTHONPATH={target}", sys.executable, "-P", "-c", start])
        yield "sh", "-c", f'exec {command} "$@"'


class Application:
    """Calls our functions and routes without a pause, from threads, and times each call."""

    def __init__(self, library, documents):
        self.servers = []
        self.calls, self.failures, self.slowest = Counter(), [], Counter()
        self.colours = {}
        self.pages_served = 0
        self._stored = []
        self._library, self._documents = library, documents
        self._token = library.token(manage=True)
        self._stop = threading.Event()

    @contextmanager
    def running(self):
        steps = [self._submit, self._submit, self._rename, self._upload, self._view]
        steps += [self._search, self._read]
        threads = [threading.Thread(target=self._repeat, args=pair) for pair in enumerate(steps)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stop.set()
            for thread in threads:
                thread.join()

    async def has_made_more_calls(self):
        await eventually(lambda: self.calls)
        wanted = {name: count + 10 for name, count in self.calls.items()}
        await eventually(lambda: all(self.calls[name] >= count for name, count in wanted.items()))

    def _repeat(self, seed, step):
        chance, name = random.Random(seed), step.__name__.strip("_")
        # Statements are prepared after a few calls, so cached plans meet the upgrade too.
        with self._library.connect(autocommit=True) as connection:
            while not self._stop.wait(0.1 if name in ("submit", "upload", "read") else 0.005):
                start = time.perf_counter()
                try:
                    step(connection, chance)
                except Exception as error:
                    self.failures.append(f"{name}: {error!r}")
                self.slowest[name] = max(self.slowest[name], time.perf_counter() - start)
                self.calls[name] += 1

    def _new_document(self, chance):
        id = f"new {chance.getrandbits(64)}"
        self.colours[id] = tuple(chance.randrange(256) for _ in range(3))
        return id, swatch(self.colours[id])

    def _submit(self, connection, chance):
        with connection.transaction():
            query = "SELECT thumbnailer.submit(%s, 'owner', 'a.png', content => %s)"
            assert connection.execute(query, self._new_document(chance)).fetchone()["submit"]

    def _rename(self, connection, chance):
        number = chance.randrange(1, self._documents, 2)
        query = "SELECT thumbnailer.update(%s, name => %s)"
        renamed = connection.execute(query, [f"old {number}", f"scan {chance.random()}"])
        assert renamed.fetchone()["update"]

    def _upload(self, _, chance):
        id, content = self._new_document(chance)
        self._call(chance, "PUT", path_of(id), content)
        self._stored.append(id)

    def _read(self, _, chance):
        """A page may have to wait for a worker of the new release, but is never wrong."""
        if self._stored:
            id = chance.choice(self._stored[:20])
            answer = self._call(chance, "GET", path_of(id, "/pages/1?size=256"))
            if not answer.startswith(b"{"):
                assert is_near(colour_at(answer), self.colours[id], 6)
                self.pages_served += 1

    def _view(self, _, chance):
        id = f"old {chance.randint(1, self._documents)}"
        assert self._call(chance, "GET", path_of(id, "/thumbnail")) == id.encode()

    def _search(self, _, chance):
        number = 100 * chance.randint(1, self._documents // 100)
        found = self._call(chance, "GET", f"/v1/documents?limit=200&q={quote(f'łódź {number}')}")
        documents = json.loads(found)["documents"]
        assert len(documents) == 200 or f"old {number}" in [each["id"] for each in documents]

    def _call(self, chance, method, path, body=None):
        headers = {"Authorization": f"Bearer {self._token}"}
        request = Request(chance.choice(self.servers) + path, body, headers, method=method)
        try:
            with urlopen(request, timeout=30) as response:
                return response.read()
        except HTTPError as error:
            raise AssertionError(error.code, error.read()) from None


async def run(library, documents):
    with installed_release() as release:
        old = await library.start("serve", wrapper=release, page_cache_bytes="64MiB")
        library.sql(FILL.format(documents=documents))
        library.sql("VACUUM ANALYZE"), library.sql("CHECKPOINT")
        application = Application(library, documents)
        application.servers = [old.url]
        with application.running():
            await application.has_made_more_calls()
            await eventually(lambda: application.pages_served)
            for point in KILL_POINTS:
                await _kill_migration_at(library, point)
                await application.has_made_more_calls()
            start = time.perf_counter()
            new = await library.start("serve", page_cache_bytes="64MiB")
            seconds = time.perf_counter() - start
            application.servers = [old.url, new.url]
            await application.has_made_more_calls()
            served = application.pages_served
            await eventually(lambda: application.pages_served > served + 10)
        assert await old.stop() == 0
    await eventually(lambda: not library.value(UNSETTLED), timeout=300)
    return {
        "documents": documents,
        "seconds until the new release served": round(seconds, 1),
        "calls": dict(application.calls),
        "slowest call, in seconds": {name: round(s, 3) for name, s in application.slowest.items()},
        "failed calls": application.failures,
        "wrong thumbnails": sum(
            not is_near(colour_at(library.thumbnail(id)), colour, 6)
            for id, colour in application.colours.items()
        ),
        "jobs attempted twice": library.value(RETRIED),
        "pages served": application.pages_served,
        "half-built indexes": library.value(INVALID),
    }


async def _kill_migration_at(library, point):
    with library.connect() as other:
        other.execute(KILL_POINTS[point])
        migrating = library.launch("migrate")
        await eventually(lambda: library.value(MIGRATING, point), timeout=120)
        migrating.kill()


def passed(result):
    must_be_none = ("failed", "wrong", "jobs", "half-built")
    return not any(value for name, value in result.items() if name.startswith(must_be_none))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    with temporary_cluster() as cluster:
        library = Installation(cluster)
        try:
            result = await run(library, parser.parse_args().documents)
        finally:
            await library.close()
    print(json.dumps(result, indent=2))
    return not passed(result) or max(result["slowest call, in seconds"].values()) > 1


if __name__ == "__main__":
    raise SystemExit(asyncio.run(main()))
