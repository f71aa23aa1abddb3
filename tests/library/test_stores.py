"""Originals in a folder, a bucket or an application's table; importing them; reporting on them."""

import json
import os
import random
from functools import partial

import psutil
import pytest

from fixtures.pictures import landscape
from tests.support.api import Api, path_of
from tests.support.documents import long_film
from tests.support.limits import WITHOUT_ROOT_POWERS
from tests.support.pictures import BLUE, RED, colour_at, is_near, swatch
from tests.support.processes import eventually
from thumbnailer.database import DocumentPool
from thumbnailer.errors import ThumbnailerError, Unavailable
from thumbnailer.library.backfill import stable_id
from thumbnailer.library.stores import open_store
from thumbnailer.render.original import HEAD_BYTES, Original
from thumbnailer.render.source import open_source

PUBLISHED = """
    UPDATE thumbnailer.documents SET state = 'ready';
    INSERT INTO thumbnailer.thumbnails
      SELECT id, 'tag', 1, 1, NULL, '', 1, now(), 'picture' FROM thumbnailer.documents"""
LISTABLE = pytest.mark.parametrize("store", ["folder", "s3"], indirect=True)


async def read(opened, key, limit=100):
    async with open_source(await Original.open(partial(opened.read, key)), limit) as descriptor:
        return os.pread(descriptor, limit, 0)


async def code_for(reading):
    with pytest.raises(ThumbnailerError) as raised:
        await reading
    return raised.value.code


async def test_contract(library, store):
    odd = "a b/é+%41#?{x}[1]*.txt"
    store.put(odd, b"content"), store.put("large", bytes(101))
    async with DocumentPool(library.url, 2) as pool:
        opened = open_store(store.address, pool, 100)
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
            assert await code_for(read(opened, key)) == "source_missing"
            assert not await opened.has_file(key)
        assert await opened.has_file("large")
        assert await code_for(read(opened, "large")) == "too_large"
        store.stop()
        try:
            with pytest.raises(Unavailable):
                await read(opened, odd)
        finally:
            store.start()
            await opened.close()


@LISTABLE
async def test_large_video_is_drawn_from_a_little_of_it(library, store, tmp_path):
    store.put("empty", b""), store.put("long.txt", b"Words\n" * 400_000)
    if is_bucket := hasattr(store, "proxy"):  # which holds it in memory
        long_film(tmp_path / "film", landscape(), 100 * 10**6)
        store.put("film", (tmp_path / "film").read_bytes())
    else:
        long_film(tmp_path / "root/film", landscape(), 2 * 10**9)
    worker = await library.start("worker", source_store=store.address, max_file_bytes="32MiB")
    before = psutil.Process(worker.process.pid).io_counters().read_chars
    for key, outcome in {"film": "video", "long.txt": "text", "empty": "empty"}.items():
        library.submit_key(key, key)
        status = await library.settled(key)
        assert (status["error_code"] or status["format"]) == outcome
    read = psutil.Process(worker.process.pid).io_counters().read_chars - before
    assert (store.proxy.carried if is_bucket else read) < 32 * 2**20


@LISTABLE
async def test_large_file_is_fetched_once_and_not_spliced_with_another(store):
    content, other = (random.Random(seed).randbytes(HEAD_BYTES * 2 + 5) for seed in (1, 2))
    store.put("k", content)
    source, asked = open_store(store.address, None, 2**22), []

    def read_range(wanted):
        asked.append(wanted)
        return source.read("k", wanted)

    async with open_source(await Original.open(read_range), 2**22) as descriptor:
        assert os.pread(descriptor, 2**22, 0) == content and sum(map(len, asked)) == len(content)
    original = await Original.open(read_range)
    store.put("k", other)
    with pytest.raises(Unavailable, match="changed"):
        async with open_source(original, 2**22):
            pass
    await source.close()


async def test_file_swapped_for_one_of_the_same_size_and_time_is_noticed(tmp_path):
    (tmp_path / "k").write_bytes(bytes(HEAD_BYTES * 3))
    source = open_store(str(tmp_path), None, 2**22)
    chunks = (await Original.open(partial(source.read, "k"))).stream(HEAD_BYTES, 2**22)
    await anext(chunks)
    (tmp_path / "new").write_bytes(b"x" * HEAD_BYTES * 3)
    os.utime(tmp_path / "new", ns=(0, (tmp_path / "k").stat().st_mtime_ns))
    (tmp_path / "new").replace(tmp_path / "k")
    with pytest.raises(Unavailable, match="changed"):
        await anext(chunks)
    await source.close()


async def test_video_in_our_table_is_read_by_ranges_too(library, tmp_path):
    long_film(tmp_path / "film", landscape(), 9 * 10**6)
    library.submit("film", (tmp_path / "film").read_bytes())
    await library.start("worker", max_file_bytes="4MiB")
    assert (await library.settled("film"))["state"] == "ready"


async def test_links_may_not_leave_a_folder(tmp_path):
    (root := tmp_path / "root").mkdir()
    (tmp_path / "outside").write_text("secret"), (root / "real").write_text("fine")
    for name, target in {"in": "real", "out": "../outside", "up": "..", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    opened = open_store(str(root), None, 100)
    assert await read(opened, "in") == b"fine"
    for key in "out", "up/outside", "loop", "pipe":
        assert await code_for(read(opened, key)) == "source_missing"
    assert sorted([each.key async for each in opened.list("")]) == ["in", "real"]


async def test_worker_reads_rereads_and_waits_out_an_outage(library, store, client):
    service = await library.start(
        "serve", source_store=store.address, max_file_bytes=9999, retry_limit=0
    )
    api = Api(service, library, client)
    await api.reports()  # a store that is still empty is no problem
    for colour in RED, BLUE:
        store.put("k", swatch(colour))
        assert (await api("PUT", path_of("a", "?source_key=k"))).status == 202
        assert is_near(
            colour_at((await api("GET", path_of("a", "/thumbnail?wait=60"))).body), colour
        )
    store.put("large", bytes(10000))
    for key, code in ("absent", "source_missing"), ("large", "too_large"):
        library.submit_key(key, key)
        assert (await library.settled(key))["error_code"] == code

    store.stop()
    try:
        for number in range(20):
            library.submit_key(f"during {number}", "k")
        await eventually(lambda: service.events("claiming paused"))
        library.submit("own content")
        assert (await library.settled("own content"))["state"] == "ready"
        await api.reports(store="mounted|Connection refused|UndefinedTable")
        assert library.status("during 0")["error_code"] == "unavailable"
        assert library.status("during 19")["attempts"] == 0
    finally:
        store.start()
    for number in range(20):
        assert (await library.settled(f"during {number}"))["state"] == "ready"
    await api.reports()

    store.delete("k")
    await api("POST", path_of("a", "/retry"))
    await library.reaches("a", "failed")
    withdrawn = await api("GET", path_of("a", "/thumbnail"))
    assert (withdrawn.status, withdrawn.data["code"]) == (422, "source_missing")


@pytest.mark.parametrize("store", ["s3"], indirect=True)
async def test_stalled_object_is_given_up_and_mistakes_are_named(library, store, monkeypatch):
    store.put("stalled", b"Words"), store.put("fine", b"Words")
    store.proxy.swallows_after = b"/stalled"
    library.submit_key("stalled", "stalled"), library.submit_key("fine", "fine")
    worker = library.launch("worker", source_store=store.address)

    def complaint(address):
        run = library.run("import", ".", "--owner", "o", source_store=address)
        assert run.returncode == 2
        return run.stderr

    assert "NoSuchBucket" in complaint("s3://absent")
    monkeypatch.delenv("AWS_ALLOW_HTTP")
    assert "AWS_ALLOW_HTTP" in complaint(store.address)
    await library.reaches("fine", "ready")
    assert "almost nothing for 10 s" in library.status("stalled")["error_message"]
    assert not worker.events("claiming paused")
    store.proxy.stop()  # so that the worker need not wait out another attempt


@LISTABLE
async def test_import_marks_what_vanished_but_not_in_an_outage(library, store):
    def run(prefix="docs"):
        return library.run("import", prefix, "--owner", "o", source_store=store.address)

    for key in "docs/kept", "docs/gone", "docs2/gone":
        store.put(key, b"Words")
    run("."), library.submit_key("by the application", "docs/gone")
    version = library.status("docs/gone")["source_version"]
    library.sql(PUBLISHED)
    store.stop()
    try:
        assert run().returncode == 2
    finally:
        store.start()
    assert library.value("SELECT count(*) FROM thumbnailer.thumbnails") == 4

    store.delete("docs/gone"), store.delete("docs2/gone")
    assert run().stdout == "0 queued, 1 unchanged, 0 skipped, 2 vanished.\n"
    assert {
        row["id"]: (row["error_code"], row["has_thumbnail"])
        for row in library.sql("TABLE thumbnailer.status")
    } == {
        **dict.fromkeys(["docs/gone", "by the application"], ("source_missing", False)),
        **dict.fromkeys(["docs/kept", "docs2/gone"], (None, True)),
    }

    store.put("docs/gone", b"Words")
    if "-" in version:  # a folder's version holds the file's time
        os.utime(f"{store.address}/docs/gone", ns=(0, int(version.split("-")[1])))
    assert run().stdout == "2 queued, 1 unchanged, 0 skipped.\n"
    assert library.status("docs/gone")["source_version"] == version
    assert library.status("by the application")["state"] == "queued"


@LISTABLE
async def test_import_skips_and_names_what_it_cannot_take(library, store):
    is_folder = store.address.startswith("/")
    odd = ["lost+found/a"] if is_folder else ["Icon\r", "b/./c", "b/../c"]
    for key in "A", *odd, "locked", "z":
        store.put(key, b"Words")
    library.submit_key("locked", "locked")
    if is_folder:
        library.submit_key("unseen", odd[0])
        os.chmod(f"{store.address}/lost+found", 0)
    with library.connect() as application, library.proxy() as proxy:
        application.execute("SELECT thumbnailer.grant_view('locked', 'friend')")
        importing = library.launch(
            *("import", ".", "--owner", "o"),
            wrapper=WITHOUT_ROOT_POWERS,
            database_url=proxy.url,
            source_store=store.address,
        )
        await eventually(lambda: importing.process.poll() is not None)
    assert importing.process.returncode == 1 and "2 queued" in importing.output
    for key in ["locked", "lost+found"] if is_folder else ["locked", "Icon\\r", *odd[1:]]:
        assert f"{key}: skipped" in importing.output
    assert {row["state"] for row in library.sql("TABLE thumbnailer.status")} == {"queued"}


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
    first = run("import", "docs/", "--owner", "archivist", "--tenant", "museum")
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
    again = run("import", "docs", "--owner", "other", "--tenant", "other")
    assert again.stdout == "1 queued, 3 unchanged, 1 skipped.\n"
    assert library.status(stable_id(long))["owner"] == "archivist"
    assert [job["group_id"] for job in library.jobs()] == ["owner", *["museum"] * 5]
    library.sql(
        "UPDATE thumbnailer.thumbnails SET renderer_version = 0 WHERE document_id = 'docs/taken'"
    )
    for arguments in ["--code", "corrupt"], ["--all"], ["--outdated"], ["docs/a b+é%41.png"]:
        assert run("retry", *arguments).stdout == "1 queued.\n"
    assert library.value("SELECT count(*) FROM thumbnailer.status WHERE state = 'queued'") == 5
    assert [
        run(*command).returncode
        for command in (["retry"], ["retry", "absent"], ["status", "absent"])
    ] == [2, 1, 1]


@pytest.mark.parametrize("store", ["folder"], indirect=True)
def test_import_queues_an_unchanged_file_only_if_it_has_no_job(library, store):
    def run(*options):
        return library.run("import", ".", "--owner", "o", *options, source_store=store.address)

    store.put("a", b"Words"), store.put("b", b"Words"), run()
    library.sql("SELECT thumbnailer._make_pending(d) FROM thumbnailer.documents d WHERE id = 'a'")
    run("--dry-run")
    assert library.status("a")["state"] == "pending"
    assert run().stdout == "1 queued, 1 unchanged, 0 skipped.\n"
    waiting = [job["singleton_key"] for job in library.jobs() if job["state"] == "created"]
    assert waiting == ["b", "a"]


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
        job
        for job in backfill
        if job["started_on"] and submitted < job["started_on"] < fresh["started_on"]
    ]
    assert between == []


@pytest.mark.parametrize("store", ["folder"], indirect=True)
async def test_file_that_is_missing_for_a_moment_keeps_its_thumbnail(library, store):
    store.put("k", swatch(RED)), store.put("other", b"Words"), library.submit_key("a", "k")
    await library.start("worker", source_store=store.address, retry_limit=99)
    await library.reaches("a", "ready")
    store.delete("k"), library.sql("SELECT thumbnailer.retry('a')")
    await eventually(lambda: library.status("a")["error_code"] == "source_missing")
    assert library.thumbnail("a")
    store.put("k", swatch(RED))
    assert (await library.settled("a"))["state"] == "ready"


@pytest.mark.parametrize("store", ["folder"], indirect=True)
async def test_worker_on_the_wrong_store_withdraws_nothing(library, store):
    for number in range(12):
        store.put(f"right/{number}", b"Words"), library.submit_key(f"d{number}", str(number))
    store.put("mount/.DS_Store", b"x"), library.sql(PUBLISHED)
    library.sql("UPDATE thumbnailer.documents SET state = 'queued'")
    worker = await library.start(
        "worker", source_store=(mount := f"{store.address}/mount"), retry_limit=0
    )
    await eventually(lambda: worker.events("claiming paused"))
    assert library.value("SELECT count(*) FROM thumbnailer.thumbnails") == 12
    os.unlink(f"{mount}/.DS_Store"), os.rename(f"{store.address}/right", mount)
    assert {(await library.settled(f"d{number}"))["state"] for number in range(12)} == {"ready"}


@pytest.mark.parametrize("store", ["sql"], indirect=True)
async def test_store_that_fails_only_for_real_keys_is_an_outage(library, store):
    library.sql("ALTER FUNCTION read_file STRICT")
    for id in "abc":
        store.put(id, b"Words"), library.submit_key(id, id)
    store.stop()
    worker = await library.start("worker", source_store=store.address, retry_limit=0)
    await eventually(lambda: worker.events("claiming paused"))
    store.start()
    assert {(await library.settled(id))["state"] for id in "abc"} == {"ready"}
