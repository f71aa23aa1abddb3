"""Originals in a folder, a bucket or an application's table; importing them; reporting on them."""

import io
import json
import os
from types import SimpleNamespace

import pytest

from pgboss_consumer.database import Pool
from tests.support.api import Api, path_of
from tests.support.pictures import BLUE, RED, colour_at, is_near, swatch
from tests.support.processes import eventually
from tests.support.s3 import temporary_bucket
from thumbnailer.errors import Unavailable
from thumbnailer.library.backfill import stable_id
from thumbnailer.library.stores import SourceMissing, SourceTooLarge, open_store

TABLE = """
    CREATE TABLE files (key text PRIMARY KEY, content bytea);
    CREATE FUNCTION public.read_file(text) RETURNS bytea LANGUAGE sql
      AS 'SELECT content FROM files WHERE key = $1'"""
LISTABLE = pytest.mark.parametrize("store", ["folder", "s3"], indirect=True)


@pytest.fixture(params=["folder", "s3", "sql"])
def store(request, library, tmp_path, monkeypatch):
    """Its address, and ways to put a file in it and to take it down and up."""
    if request.param == "folder":
        root, away = tmp_path / "root", tmp_path / "away"
        root.mkdir()

        def put(key, content):
            (root / key).parent.mkdir(parents=True, exist_ok=True)
            (root / key).write_bytes(content)

        put("../outside", b"secret")
        yield SimpleNamespace(
            address=str(root),
            put=put,
            stop=lambda: root.rename(away),
            start=lambda: away.rename(root),
        )
    elif request.param == "s3":
        with temporary_bucket() as bucket:
            for name, value in bucket.environment.items():
                monkeypatch.setenv(name, value)
            bucket.put("outside", b"secret")
            bucket.put("root/docs/folder marker/", b"")
            yield SimpleNamespace(
                address=f"s3://{bucket.name}/root",
                put=lambda key, content: bucket.put(f"root/{key}", content),
                stop=bucket.stop,
                start=bucket.start,
            )
    else:
        library.sql(TABLE)
        upsert = "INSERT INTO files VALUES (%s, %s) ON CONFLICT (key) DO UPDATE SET content = $2"
        yield SimpleNamespace(
            address="sql:public.read_file",
            put=lambda key, content: library.sql(upsert, key, content),
            stop=lambda: library.sql("ALTER TABLE files RENAME TO away"),
            start=lambda: library.sql("ALTER TABLE away RENAME TO files"),
        )


async def read(opened, key, limit=100):
    await opened.copy(key, target := io.BytesIO(), limit)
    return target.getvalue()


def submit(library, id, key):
    library.sql("SELECT thumbnailer.submit(%s, 'owner', 'n', source_key => %s)", id, key)


async def test_contract(library, store):
    odd = "a b/é+%41#?{x}[1]*.txt"
    store.put(odd, b"content"), store.put("large", bytes(101))
    async with Pool(library.url, 2) as pool:
        opened = open_store(store.address, pool)
        assert await read(opened, odd) == b"content"
        for key in (
            "absent",
            "a b",
            "../outside",
            "a b/../../outside",
            "/outside",
            "%2e%2e/outside",
            "x" * 999,
        ):
            with pytest.raises(SourceMissing):
                await read(opened, key)
        with pytest.raises(SourceTooLarge):
            await opened.copy("large", target := io.BytesIO(), 100)
        assert not target.getvalue()
        store.stop()
        try:
            with pytest.raises(Unavailable):
                await read(opened, odd)
        finally:
            store.start()
            await opened.close()


async def test_links_may_not_leave_a_folder(tmp_path):
    (root := tmp_path / "root").mkdir()
    (tmp_path / "outside").write_text("secret"), (root / "real").write_text("fine")
    for name, target in {"in": "real", "out": "../outside", "up": "..", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    opened = open_store(str(root), None)
    assert await read(opened, "in") == b"fine"
    for key in "out", "up/outside", "loop", "pipe":
        with pytest.raises(SourceMissing):
            await read(opened, key)
    assert sorted([each.key async for each in opened.list("")]) == ["in", "real"]


async def test_worker_reads_rereads_and_waits_out_an_outage(library, store, client):
    service = await library.start(
        "serve", source_store=store.address, max_file_bytes=9999, retry_limit=0
    )
    api = Api(service, library, client)
    for colour in RED, BLUE:
        store.put("k", swatch(colour))
        assert (await api("PUT", path_of("a", "?source_key=k"))).status == 202
        assert is_near(
            colour_at((await api("GET", path_of("a", "/thumbnail?wait=60"))).body), colour
        )
    store.put("large", bytes(10000))
    for key, code in ("absent", "source_missing"), ("large", "too_large"):
        submit(library, key, key)
        assert (await library.settled(key))["error_code"] == code

    store.stop()
    try:
        submit(library, "during", "k")
        await eventually(lambda: service.events("claiming paused"))
    finally:
        store.start()
    assert (await library.settled("during"))["state"] == "ready"


@LISTABLE
async def test_import_status_and_retry(library, store):
    def run(*arguments):
        return library.run(*arguments, source_store=store.address)

    long = "docs/" + "/".join(["x" * 100] * 3)
    files = {
        "docs/a b+é%41.png": swatch(RED),
        "docs/deep/b.pdf": b"%PDF-",
        "docs/c": b"",
        long: b"Words",
    }
    for key, content in (files | {"docs2/other": b"x", "docs/taken": b"x"}).items():
        store.put(key, content)
    library.submit("docs/taken", b"An upload with this id")
    first = run("import", "docs/", "--owner", "archivist")
    assert (first.returncode, first.stdout) == (1, "4 queued, 0 unchanged, 1 skipped.\n")
    assert "docs/taken" in first.stderr and library.status("docs/taken")["source_key"] is None
    assert json.loads(run("status", "--json").stdout)["queue"]["waiting"] == 5

    worker = await library.start("worker", source_store=store.address)
    for key in files:
        await library.settled(stable_id(key))
    await worker.stop()
    report = json.loads(run("status", "--json").stdout)
    assert report["documents"] == {
        "pending": 0,
        "queued": 0,
        "processing": 0,
        "ready": 3,
        "failed": 2,
    }
    assert report["failures"] == [
        {"code": "corrupt", "format": "pdf", "count": 1},
        {"code": "empty", "format": None, "count": 1},
    ]
    assert "corrupt" in run("status").stdout
    assert run("status", "--code", "empty").stdout == "docs/c: The file is empty.\n"
    one = json.loads(run("status", "docs/deep/b.pdf", "--json").stdout)
    assert (one["name"], one["attempts"], one["error_code"]) == ("b.pdf", 1, "corrupt")

    store.put(long, b"Other words")
    assert run("import", "docs", "--owner", "other").stdout == "1 queued, 3 unchanged, 1 skipped.\n"
    assert library.status(stable_id(long))["owner"] == "archivist"
    library.sql(
        "UPDATE thumbnailer.thumbnails SET renderer_version = 0 WHERE document_id = 'docs/taken'"
    )
    for arguments in ["--code", "corrupt"], ["--failed"], ["--outdated"], ["docs/a b+é%41.png"]:
        assert run("retry", *arguments).stdout == "1 queued.\n"
    assert library.value("SELECT count(*) FROM thumbnailer.status WHERE state = 'queued'") == 5
    assert [
        run(*it).returncode for it in (["retry"], ["retry", "absent"], ["status", "absent"])
    ] == [2, 1, 1]


@pytest.mark.parametrize("store", ["folder"], indirect=True)
async def test_interrupted_import_resumes_and_uploads_go_first(library, store):
    for number in range(3000):
        store.put(f"{number % 7}/{number}.txt", b"Words")
    arguments = "import", ".", "--owner", "owner"
    importing = library.launch(*arguments, source_store=store.address)
    await eventually(library.jobs)
    importing.kill()
    assert library.run(*arguments, source_store=store.address).returncode == 0
    assert len(library.jobs()) == 3000

    worker = await library.start("worker", source_store=store.address)
    await eventually(lambda: worker.events("published"))
    library.submit("fresh")
    submitted = library.value("SELECT clock_timestamp()")
    await library.settled("fresh")
    *backfill, fresh = library.jobs()
    between = [
        it
        for it in backfill
        if it["started_on"] and submitted < it["started_on"] < fresh["started_on"]
    ]
    assert between == []
