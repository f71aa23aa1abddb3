"""One thing that is down or locked stops as little as it can, and the worker says what it is."""

import asyncio
import random
import shutil

import psutil
import psycopg
import pytest

from tests.support.api import Api, path_of
from tests.support.limits import few_descriptors, filled, with_small_tmpdir
from tests.support.office import workbook
from tests.support.opendocument import SHOWN, flat, sheet_of_ones
from tests.support.pictures import RED, swatch
from tests.support.processes import eventually
from thumbnailer.database import DocumentPool
from thumbnailer.render.engines.libreoffice.discovery import find_library

FOLDER = """SELECT thumbnailer.submit('locked ' || n, 'owner', 'a.txt', 'Some words')
    FROM generate_series(1, %s) n"""
SHARE_FOLDER = "SELECT thumbnailer.grant_view(id, 'friend') FROM thumbnailer.status"


async def test_locked_documents_are_passed_over_and_keep_their_place(library):
    library.sql(FOLDER, 1000)
    library.sql("""INSERT INTO pgboss.job (name, data, source_id)
        SELECT 'thumbnail-failed', data, gen_random_uuid() FROM pgboss.job""")
    with library.connect() as application:
        application.execute(SHARE_FOLDER)
        library.submit("free"), library.submit("damaged", b"%PDF-")
        await library.start("worker")
        await library.reaches("free", "ready")
        await library.reaches("damaged", "failed")
        tried = "SELECT count(*) FROM pgboss.job WHERE data::text ~ 'locked' AND state > 'created'"
        assert library.value(tried) == 0
    await library.reaches("locked 1", "ready")


async def test_document_locked_in_mid_render_is_put_back_at_no_cost(library):
    worker = await library.start("worker", retry_limit=0)
    decoder = await worker.freeze_renders()
    library.submit("a", swatch(RED))
    await library.reaches("a", "processing")
    with library.connect() as application:
        application.execute(SHARE_FOLDER)
        decoder.resume()
        library.submit("free")
        await library.reaches("free", "ready")
    await library.reaches("a", "ready")


def test_retry_passes_over_locked_documents_and_says_what_it_did(library):
    library.sql(FOLDER, 2)
    with library.connect() as application:
        library.sql("UPDATE thumbnailer.documents SET state = 'failed'")
        application.execute("SELECT thumbnailer.grant_view('locked 1', 'friend')")
        run = library.run("retry", "--failed")
    assert (run.returncode, run.stdout) == (1, "1 queued.\n") and "1 passed over" in run.stderr
    run = library.run("retry", "locked 1", "locked 2", "locked 2")
    assert run.stdout == "1 queued, 1 moved ahead, 1 under way.\n"
    assert [job["priority"] for job in library.jobs()[2:]] == [0, 0]


async def test_read_only_spell(serve, library):
    api = await serve(retry_limit=0)
    decoder = await api.service.freeze_renders()
    library.submit("during", swatch(RED))
    await library.reaches("during", "processing")
    with library.read_only():
        decoder.resume()
        await api.reports(database="read-only", queue="Claims")
    await api.reports()
    assert (await api("PUT", path_of("after"), data=b"Some words")).status == 202
    for id in "during", "after":
        assert (await library.settled(id))["state"] == "ready"


async def test_session_that_turns_read_only_is_dropped(library):
    async with DocumentPool(library.url, 1) as pool:
        await pool.fetch("SELECT set_config('default_transaction_read_only', 'on', false)")
        with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
            await pool.fetch("DELETE FROM thumbnailer.grants RETURNING 1")
        assert await pool.fetch("DELETE FROM thumbnailer.grants RETURNING 1") == []


async def test_silent_connections_are_replaced(serve, library):
    with library.proxy() as proxy:
        api = await serve("--no-worker", database_url=proxy.url)
        library.submit("a")
        waiting = asyncio.create_task(api("GET", path_of("a", "/thumbnail?wait=60")))
        await api.has_waiting(1)
        await asyncio.gather(*(api("GET", path_of("a")) for _ in range(30)))  # to fill the pool
        proxy.black_hole()
        worker = library.launch("worker")
        # The first to be used is given up, and the others with it.
        assert [(await api("GET", path_of("a"))).status for _ in range(3)] == [503, 200, 200]
        await worker.started()
        await eventually(waiting.done)  # long before its 60 s are over
        assert waiting.result().status == 200


async def test_failing_claims_show_under_serve(serve, library):
    api = await serve()
    await api.reports()
    library.sql("""
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE $$no$$; END';
        CREATE TRIGGER refuse BEFORE UPDATE ON pgboss.job EXECUTE FUNCTION refuse()""")
    await api.reports(queue="RaiseException")
    library.sql("DROP FUNCTION refuse CASCADE")
    await api.reports()


async def test_full_tmpdir_uses_no_retries(library, client):
    service = await library.start(
        "serve", wrapper=with_small_tmpdir(library), retry_limit=0, keep_warm=False
    )
    api = Api(service, library, client)
    large = swatch(RED) + random.Random(1).randbytes(24 * 2**20)
    with filled(service):
        library.submit("a", large), library.submit("b")
        await eventually(lambda: service.events("job put back"))
        await api.reports(tmp="No space left")
        assert "No space left" in library.status("a")["error_message"]
        upload = await api("PUT", path_of("c"), data=bytes(2**19))
        assert upload.status == 503 and "No space left" in upload.data["detail"]
    for id in "ab":
        assert (await library.settled(id))["state"] == "ready"

    with filled(service, leaving=16 * 2**20):
        library.submit("no room", large), library.submit("small")
        assert (await library.settled("small"))["state"] == "ready"
        assert library.status("no room")["error_code"] == "unavailable"
    assert (await library.settled("no room"))["state"] == "ready"


async def test_no_file_is_blamed_when_libreoffice_has_no_room(library):
    service = await library.start(
        "serve",
        wrapper=with_small_tmpdir(library),
        retry_limit=0,
        keep_warm=False,
        libreoffice_path="",
    )
    with filled(service, leaving=16 * 2**20):
        library.submit("large", flat(SHOWN + f"<!--{'x' * 1000}-->" * 9000), name="a.fodt")
        await eventually(lambda: library.status("large")["error_code"])
        assert library.status("large")["error_code"] == "unavailable"
        # Nothing shows beforehand how much room this one needs.
        library.submit("growing", sheet_of_ones(50_000, 20), name="a.fods")
        growing = await library.settled("growing")
        assert growing["error_code"] == "unavailable" and "TMPDIR" in growing["error_message"]
    assert (await library.settled("large"))["state"] == "ready"


async def test_file_that_can_never_fit_is_refused(library):
    await library.start("worker", wrapper=with_small_tmpdir(library, 32), libreoffice_path="")
    library.submit("to copy", swatch(RED) + bytes(33 * 2**20))
    library.submit("to convert", flat(SHOWN + f"<!--{'x' * 1000}-->" * 9000), name="a.fodt")
    for id in "to copy", "to convert":
        status = await library.settled(id)
        assert status["error_code"] == "too_large" and "TMPDIR" in status["error_message"]


async def test_lack_of_descriptors_costs_no_retry_and_no_thumbnail(library):
    worker = await library.start("worker", retry_limit=0)
    library.submit("a")
    await library.reaches("a", "ready")
    for free in range(3):
        with few_descriptors(psutil.Process(worker.process.pid), free):
            endings = len(worker.events("job put back") + worker.events("published"))
            library.sql("SELECT thumbnailer.retry('a')")
            await eventually(
                lambda before=endings: (
                    len(worker.events("job put back") + worker.events("published")) > before
                )
            )
            assert library.thumbnail("a")
        assert (await library.settled("a"))["state"] == "ready"
    assert worker.events("job put back")


async def test_libreoffice_that_cannot_start_holds_up_only_its_own_files(library, serve, tmp_path):
    (program := tmp_path / "program").mkdir()
    (program / "libmergedlo.so").touch()
    api = await serve(libreoffice_path=program, retry_limit=0)
    await api.reports(libreoffice="does not start")
    formula = workbook(lambda book: book.add_worksheet().write_row("A1", [1, "=A1*2"]))
    library.submit("needs it", flat(SHOWN)), library.submit("wants it", formula)
    assert (await library.settled("wants it"))["incomplete"]
    assert library.status("needs it")["state"] != "failed"
    metrics = (await api("GET", "/metrics")).body.decode()
    assert 'engine_failures_total{code="unavailable",engine="libreoffice"}' in metrics

    shutil.rmtree(program), program.symlink_to(find_library(None).parent)
    assert (await library.settled("needs it"))["state"] == "ready"
    await api.reports()
