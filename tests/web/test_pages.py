"""Any page on demand: the routes, the job and the cache."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from docx import Document

from tests.support import paged
from tests.support.api import path_of
from tests.support.documents import pdf_in_colours, written
from tests.support.pictures import BLUE, GREEN, RED, colour_at, is_near, opened, swatch
from tests.support.processes import eventually
from thumbnailer.library.pages import MAX_REQUESTS
from thumbnailer.settings import Settings
from thumbnailer.worker.page_run import READ_AHEAD

ON = {"page_cache_bytes": "64MiB"}
COLOURS = [(15 * number, 250 - 15 * number, 100) for number in range(14)]
CACHED = """SELECT coalesce(array_agg(number ORDER BY number), '{}') FROM thumbnailer.pages
    WHERE etag IS NOT NULL AND document_id = %s"""
UNFINISHED = "SELECT count(*) FROM pgboss.job WHERE name = 'thumbnail-page' AND state <= 'active'"
REPLACE = "SELECT thumbnailer.submit('a', 'owner', NULL, %s)"
REQUESTS = "SELECT count(*) FROM thumbnailer.page_requests"


def page(number, query="wait=40", id="a"):
    return path_of(id, f"/pages/{number}?{query}")


async def is_idle(library):
    await eventually(lambda: not library.value(UNFINISHED))


def shows(response, colour):
    return response.status == 200 and is_near(colour_at(response.body), colour, 6)


async def test_pages_are_off_unless_configured_or_private(library, serve):
    api = await serve("--no-worker")
    library.submit("a")
    for path in page(1), path_of("a", "/pages"), page(1, id="missing"):
        response = await api("GET", path)
        assert (response.status, response.data["code"]) == (404, "pages_off")
    assert library.jobs("thumbnail-page") == []
    assert Settings().page_cache_limit == 256 * 2**20
    assert Settings(page_cache_bytes=0).page_cache_limit == 0


async def test_any_page_in_any_size_and_format(library, serve):
    api = await serve(**ON, public_url="/covers")
    library.submit("a", pdf_in_colours(COLOURS))
    await library.reaches("a", "ready")
    about = (await api("GET", path_of("a", "/pages"))).data
    assert about["count"] == 14 and library.jobs("thumbnail-page") == []

    link = about["link"].removeprefix("/covers")
    for path, number, kind, side in [
        (page(3), 3, "WEBP", 1024),
        (page(14, "wait=40&size=257&format=jpeg"), 14, "JPEG", 512),
        (f"{link}&page=7&size=9999&format=png&wait=40", 7, "PNG", 2048),
        (f"{link}&size=1&wait=40", 1, "WEBP", 256),
    ]:
        response = await api("GET", path)
        image = opened(response.body)
        assert shows(response, COLOURS[number - 1]) and (image.format, image.height) == (kind, side)
        assert response.content_type == f"image/{kind.lower()}"
        assert response.headers["Cache-Control"] == "private, no-cache"
        again = await api("GET", path, headers={"If-None-Match": response.headers["ETag"]})
        assert again.status == 304
    for path, status, code in [
        (page(15), 404, "no_such_page"),
        (page(0), 400, "invalid"),
        (page(2**31), 400, "invalid"),
        (page(1, "format=gif"), 400, "invalid"),
        (page(1, "page=2"), 400, "invalid"),
    ]:
        response = await api("GET", path)
        assert (response.status, response.data["code"]) == (status, code)


async def test_count_comes_from_a_worker_where_the_cover_does_not_know_it(library, serve):
    api = await serve("--no-worker", **ON)
    document = Document()
    for number in range(5):
        document.add_paragraph(f"Page {number}").paragraph_format.page_break_before = bool(number)
    library.submit("a", written(document), name="a.docx"), library.submit("text")
    unknown = await api("GET", path_of("a", "/pages"))
    assert (unknown.status, unknown.data["count"]) == (202, None) and unknown.data["link"]
    await library.start("worker")  # It needs no setting.
    assert (await api("GET", path_of("a", "/pages?wait=40"))).data["count"] == 5
    assert (await api("GET", page(2, id="text"))).status == 404
    assert (await api("GET", path_of("text", "/pages"))).data["count"] == 1


async def test_count_comes_with_the_outline_and_says_if_there_is_more(library, serve):
    api = await serve(**ON)
    library.submit("a", paged.workbook()), library.submit("long", b"x" * 5_000_000)
    assert (await api("GET", page(1))).status == 200  # The count is stored beside the page.
    about = (await api("GET", path_of("a", "/pages"))).data
    sheets = [{"title": f"Sheet{3 * index + 1}", "page": index + 1} for index in range(3)]
    assert (about["count"], about["outline"], about["incomplete"]) == (3, sheets, False)
    about = (await api("GET", path_of("long", "/pages?wait=40"))).data
    assert (about["count"], about["outline"], about["incomplete"]) == (1000, [], True)


async def test_metrics_give_the_caches_fill_and_its_hits(library, serve):
    api = await serve(**ON)
    library.submit("a")
    for _ in range(3):
        assert (await api("GET", page(1))).status == 200
    reported = (await api("GET", "/metrics")).body.decode()
    values = dict(re.findall(r"(?m)^thumbnailer_page_cache_(\S+) (\S+)", reported))
    assert (values['reads_total{result="hit"}'], values['reads_total{result="miss"}']) == (
        "2.0",
        "1.0",
    )
    assert 512 < float(values["bytes"]) < float(values["limit_bytes"]) == 64 * 2**20


async def test_many_requests_make_one_job_and_one_run_serves_other_pages_too(library, serve):
    api = await serve("--no-worker", **ON)
    library.submit("a", pdf_in_colours(COLOURS))
    numbers = [2] * 30 + [9]
    asking = [asyncio.create_task(api("GET", page(number))) for number in numbers]
    await api.has_waiting(len(numbers))
    assert len(library.jobs("thumbnail-page")) == 2
    with library.connect(autocommit=True) as application:
        library.listen(application)
        await library.start("worker")
        for number, response in zip(numbers, await asyncio.gather(*asking), strict=True):
            assert shows(response, COLOURS[number - 1])
        await is_idle(library), await library.settled("a")
        heard = [notice.payload for notice in application.notifies(timeout=0.2)]
    assert len(heard) == 1 and "ready" in heard[0]
    assert [job["state"] for job in library.jobs("thumbnail-page")] == ["completed", "cancelled"]
    assert library.value(REQUESTS) == 0


async def test_reader_finds_each_next_page_already_there(library, serve):
    api = await serve(**ON)
    library.submit("a", pdf_in_colours(COLOURS))
    assert shows(await api("GET", page(1)), COLOURS[0])
    await is_idle(library)
    assert library.value(CACHED, "a") == list(range(1, 2 + READ_AHEAD))
    for number, colour in enumerate(COLOURS, 1):
        assert shows(await api("GET", page(number, "")), colour)
        await is_idle(library)
    assert len(library.jobs("thumbnail-page")) == 3


async def test_failed_page_has_its_reason_and_harms_nothing_else(library, serve):
    api = await serve(**ON, timeout=3)
    library.submit("a", pdf_in_colours([RED, None, "endless", BLUE]))
    await library.reaches("a", "ready")
    before = library.status("a")
    for number, code in (2, "corrupt"), (3, "timeout"):
        for query in "wait=40", "":
            response = await api("GET", page(number, query))
            assert (response.status, response.data["code"]) == (422, code)
    assert shows(await api("GET", page(4)), BLUE)
    assert library.status("a") == before

    # After a minute, a worker with other engines or limits may do better.
    library.sql("UPDATE thumbnailer.page_requests SET updated_at = now() - interval '2 minutes'")
    await cleaned_up(library)
    assert [(await api("GET", page(number, ""))).status for number in (2, 3)] == [202, 202]


async def cleaned_up(library):
    job = library.value("INSERT INTO pgboss.job (name) VALUES ('thumbnail-cleanup') RETURNING id")
    await eventually(
        lambda: library.value("SELECT completed_on FROM pgboss.job WHERE id = %s", job)
    )


async def test_file_that_cannot_be_opened_says_so_for_its_count_and_its_pages(library, serve):
    api = await serve(**ON)
    library.submit("a", b"%PDF-")
    for path in path_of("a", "/pages?wait=40"), page(2):
        response = await api("GET", path)
        assert (response.status, response.data["code"]) == (422, "corrupt")


async def test_request_outlives_the_loss_of_its_job(library, serve):
    api = await serve("--no-worker", **ON)
    library.submit("a", swatch(RED))
    asking = asyncio.create_task(api("GET", page(1)))
    await api.has_waiting(1)
    library.sql("DELETE FROM pgboss.job WHERE name = 'thumbnail-page'")
    await library.start("worker")
    assert shows(await asking, RED)


async def test_viewer_with_too_many_outstanding_gets_429(library, serve):
    api = await serve("--no-worker", **ON)
    library.submit("a")
    library.sql("SELECT thumbnailer.grant_view('a', 'other')")
    burst = await asyncio.gather(*(api("GET", page(n + 1, "")) for n in range(MAX_REQUESTS + 20)))
    refused = [response for response in burst if response.status != 202]
    assert [(each.status, each.headers["Retry-After"]) for each in refused] == [(429, "1")] * 20
    assert len(library.jobs("thumbnail-page")) == MAX_REQUESTS
    waiting_already = library.value("SELECT min(number) FROM thumbnailer.page_requests")
    assert (await api("GET", page(waiting_already, ""))).status == 202
    assert (await api("GET", page(999, ""), library.token("other"))).status == 202


async def test_a_tenants_pages_and_uploads_alternate_and_a_newcomer_goes_first(library, serve):
    api = await serve("--no-worker", **ON)
    for number in range(30):
        library.submit(f"a{number}", owner="a")
    library.submit("b0", owner="b")
    for id in *(f"a{number}" for number in range(20, 30)), "b0":
        await api("GET", page(1, "", id), library.token(id[0]))
    worker = await library.start("worker")
    await is_idle(library)
    done = worker.events("page published", "published")
    assert "b0" in [event["document_id"] for event in done[:3]]
    of_a = [event["event"] for event in done if event["document_id"] != "b0"]
    # Two slots that claim at the same moment may both take from one queue.
    assert 3 <= of_a[:10].count("published") <= 7


async def test_cache_keeps_to_its_limit_and_to_what_is_being_viewed(library, serve):
    limit = 300_000
    api = await serve(page_cache_bytes=limit)
    await library.start("worker")
    library.sql(f"""
        CREATE FUNCTION check_size() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          ASSERT (SELECT sum(octet_length(image)) FROM thumbnailer.pages) <= {limit} IS NOT FALSE;
          RETURN NULL;
        END $$;
        CREATE TRIGGER check_size AFTER INSERT ON thumbnailer.pages
          EXECUTE FUNCTION check_size()""")
    for id in "abc":
        library.submit(id, pdf_in_colours(COLOURS, noise=24))
    assert shows(await api("GET", page(1)), COLOURS[0])
    await is_idle(library)
    version = "SELECT xmin::text FROM thumbnailer.pages WHERE document_id = 'a' AND number = 1"
    before = library.value(version)
    for _ in range(5):
        await api("GET", page(1, ""))
    assert library.value(version) == before

    for number in range(1, 15):
        others = await asyncio.gather(*(api("GET", page(number, id=id)) for id in "bc"))
        assert all(shows(response, COLOURS[number - 1]) for response in others)
        assert (await api("GET", page(1, ""))).status == 200
    assert library.value("SELECT written FROM thumbnailer.page_cache") > 1.5 * limit
    assert 1 not in library.value(CACHED, "b")
    library.submit("noisy", pdf_in_colours([RED], noise=400))
    huge = await api("GET", page(1, "wait=40&size=2048&format=png", "noisy"))
    assert (huge.status, huge.data["code"]) == (422, "too_large")
    assert not any(service.events("render failed") for service in library.services)

    await serve("--no-worker")  # with pages off
    await eventually(lambda: not library.value("SELECT count(*) FROM thumbnailer.pages"))


def worker_has_original(worker):
    """The worker holds a nameless copy of the file that it is drawing."""
    targets = []
    for descriptor in Path(f"/proc/{worker.process.pid}/fd").iterdir():
        with suppress(OSError):
            if str(descriptor.readlink()).endswith("(deleted)"):
                targets.append(descriptor.read_bytes()[:5])
    return b"%PDF-" in targets


CHANGES = {
    "replacement": lambda library: library.submit("a", pdf_in_colours([GREEN, GREEN])),
    "removal": lambda library: library.sql("SELECT thumbnailer.remove('a')"),
    "erasure": lambda library: library.run("remove", "--owner", "owner"),
    "withdrawal": lambda library: library.sql(
        "SELECT thumbnailer._withdraw('a'), thumbnailer._fail('a', 'source_missing', 'Gone.')"
    ),
    "revocation": lambda library: library.sql("SELECT thumbnailer.revoke_view('a', 'owner')"),
    "crash": lambda library: (library.cluster.stop("immediate"), library.cluster.start()),
}


@pytest.mark.parametrize("change", CHANGES)
async def test_change_in_the_middle_of_a_page_leaves_nothing_stale_or_stuck(library, serve, change):
    api = await serve("--no-worker", **ON)
    worker = await library.start("worker")
    library.submit("a", pdf_in_colours([RED, BLUE]))
    await library.reaches("a", "ready")
    assert shows(await api("GET", page(2)), BLUE)
    await is_idle(library)
    decoder = await worker.freeze_renders()
    assert (await api("GET", page(1, ""))).status == 202
    await eventually(lambda: library.jobs("thumbnail-page")[-1]["state"] == "active")
    await eventually(lambda: worker_has_original(worker))

    CHANGES[change](library)
    assert library.value(CACHED, "a") == ([2] if change == "revocation" else [])
    if change in ("removal", "erasure"):
        assert library.value(REQUESTS) == 0
        await eventually(lambda: not worker_has_original(worker))
    with suppress(psutil.NoSuchProcess):
        decoder.resume()
    await is_idle(library)
    answers = [await api("GET", page(number)) for number in (1, 2)]
    if colours := {"replacement": [GREEN, GREEN], "crash": [RED, BLUE]}.get(change):
        assert all(map(shows, answers, colours))
    else:
        assert [each.status for each in answers] == [422 if change == "withdrawal" else 404] * 2
        assert 1 not in library.value(CACHED, "a")
    await is_idle(library)
    assert library.value(REQUESTS) == 0


async def test_new_content_does_not_inherit_the_failure_of_a_page_under_way(library, serve):
    api = await serve("--no-worker", **ON)
    worker = await library.start("worker", retry_limit=0)
    library.submit("a", pdf_in_colours([RED]))
    await library.reaches("a", "ready")
    decoder = await worker.freeze_renders()
    asking = asyncio.create_task(api("GET", page(1)))
    await eventually(lambda: worker_has_original(worker))
    with library.connect() as application:
        application.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        application.execute(REPLACE, [pdf_in_colours([GREEN])])
    decoder.kill()
    assert shows(await asking, GREEN)


async def test_second_viewer_gets_the_page_that_the_first_may_no_longer_see(library, serve):
    api = await serve("--no-worker", **ON)
    library.submit("a", swatch(RED))
    library.sql("SELECT thumbnailer.grant_view('a', 'first')")
    assert (await api("GET", page(1, ""), library.token("first"))).status == 202
    second = asyncio.create_task(api("GET", page(1)))
    await api.has_waiting(1)
    library.sql("SELECT thumbnailer.revoke_view('a', 'first')")
    await library.start("worker")
    assert shows(await second, RED)


async def test_open_transaction_that_deletes_pages_holds_up_no_other_page(library, serve):
    api = await serve(**ON)
    for id in "ab":
        library.submit(id, swatch(RED))
    assert shows(await api("GET", page(1)), RED)
    with library.connect() as application:
        application.execute("SELECT thumbnailer.remove('a')")
        assert (await api("GET", page(1, "size=256"))).status == 202
        assert shows(await api("GET", page(1, id="b")), RED)


@pytest.mark.parametrize("level", ["REPEATABLE READ", "SERIALIZABLE"])
async def test_pages_cached_after_a_snapshot_do_not_outlive_its_changes(library, serve, level):
    api = await serve(**ON)
    for id in "a", "removed":
        library.submit(id, pdf_in_colours([RED, RED, RED]))
        await library.reaches(id, "ready")
    assert shows(await api("GET", page(1, "wait=40&size=256")), RED)
    await is_idle(library)
    with library.connect() as application:
        application.execute(f"SET TRANSACTION ISOLATION LEVEL {level}; SELECT")
        for id in "a", "removed":
            assert shows(await api("GET", page(1, id=id)), RED)
        await is_idle(library)
        library.sql("UPDATE thumbnailer.pages SET used_at = used_at + 1")  # as a view may
        application.execute(REPLACE, [pdf_in_colours([GREEN])])
        application.execute("SELECT thumbnailer.remove('removed')")
    library.submit("removed", pdf_in_colours([BLUE]))
    assert (await api("GET", path_of("a", "/pages?wait=40"))).data["count"] == 1
    assert (await api("GET", page(2))).status == 404
    assert shows(await api("GET", page(1)), GREEN)
    assert shows(await api("GET", page(1, id="removed")), BLUE)


async def test_cleanup_deletes_the_pages_that_a_snapshot_left(library, serve):
    api = await serve(**ON)
    for id in "a", "kept":
        library.submit(id, swatch(RED))
        assert shows(await api("GET", page(1, id=id)), RED)
    library.sql("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT thumbnailer.remove('a'); COMMIT")
    await cleaned_up(library)
    assert [library.value(CACHED, id) for id in ("a", "kept")] == [[], [1]]


async def test_renamed_document_that_is_still_waiting_gets_new_pages(library, serve):
    api = await serve(**ON)
    submit = "SELECT thumbnailer.submit(%s, 'owner', %s, 'a,b\n1,2', start_after => '2999-01-01')"
    library.sql(submit, "a", "a.txt"), library.sql(submit, "table", "a.csv")
    as_text, as_table = [(await api("GET", page(1, id=id))).body for id in ("a", "table")]
    library.sql("SELECT thumbnailer.update('a', name => 'a.csv')")
    assert (await api("GET", page(1))).body == as_table != as_text


async def test_pages_are_never_of_two_files_in_the_store(library, serve, tmp_path):
    (file := tmp_path / "a.pdf").write_bytes(pdf_in_colours([RED] * 10))
    api = await serve(**ON, source_store=tmp_path)
    library.submit_key("a", "a.pdf")
    await library.reaches("a", "ready")
    assert shows(await api("GET", page(1)), RED)
    await is_idle(library)
    file.write_bytes(pdf_in_colours([GREEN] * 12))
    for number in 9, 1, 2, 12:
        assert shows(await api("GET", page(number)), GREEN)
    assert (await api("GET", path_of("a", "/pages?wait=40"))).data["count"] == 12


async def test_pages_are_never_of_workers_with_other_engines(library, serve):
    api = await serve("--no-worker", **ON)
    library.submit("a", pdf_in_colours(COLOURS))
    for number, settings in (1, {}), (14, {"libreoffice_path": ""}):
        worker = await library.start("worker", **settings)
        assert shows(await api("GET", page(number)), COLOURS[number - 1])
        await is_idle(library), await worker.stop()
    assert library.value(CACHED, "a") == [14]


async def test_no_release_serves_the_pages_of_an_earlier_one(library, serve):
    api = await serve(**ON)
    library.submit("a", swatch(RED))
    assert shows(await api("GET", page(1)), RED)
    mark = "UPDATE thumbnailer.pages SET image = 'marked', release = %s::int[]"
    library.sql(mark, [999])
    assert (await api("GET", page(1))).body == b"marked"
    library.sql(mark, [0, 2, 0])
    assert shows(await api("GET", page(1)), RED)

    library.sql("SELECT thumbnailer._ask_for_page('a', 1, 256, 'png', 'owner', 9999, 9, '{999}')")
    await eventually(lambda: api.service.events("job put back"))
    assert library.value(REQUESTS) == 1


async def test_slow_page_holds_up_no_other_while_a_permit_is_free(library, serve):
    api = await serve(**ON, concurrency=2, timeout=200, job_deadline=600)
    library.submit("a", pdf_in_colours([RED, "endless", BLUE]))
    await library.reaches("a", "ready")
    assert (await api("GET", page(2, ""))).status == 202
    await eventually(lambda: library.jobs("thumbnail-page")[0]["state"] == "active")
    assert shows(await api("GET", page(3)), BLUE)
    assert library.jobs("thumbnail-page")[0]["state"] == "active"
    library.sql("SELECT thumbnailer.remove('a')")
    await eventually(lambda: not worker_has_original(api.service))


async def test_erasure_forgets_who_asked_for_the_pages_of_others(library, serve):
    api = await serve("--no-worker", **ON)
    library.submit("a")
    library.sql("SELECT thumbnailer.grant_view('a', 'leaver')")
    await api("GET", page(1, ""), library.token("leaver")), await api("GET", page(2, ""))
    assert library.run("remove", "--owner", "leaver").returncode == 0
    assert library.sql("SELECT subject FROM thumbnailer.page_requests") == [{"subject": "owner"}]


async def test_document_that_has_moved_to_libreoffice_stays_there(library, serve):
    del library.settings["libreoffice_path"]
    api = await serve(**ON)
    library.submit("a", paged.word())
    assert (await api("GET", page(1))).status == 200
    await is_idle(library)
    library.sql("UPDATE thumbnailer.pages SET source = source || ' changed engine'")
    assert (await api("GET", page(2, "wait=40&size=256"))).status == 200
    await is_idle(library)
    published = library.services[-1].events("page published")
    assert {(each["size"], each["engine"]) for each in published} == {
        (1024, "chromium"),
        (256, "libreoffice"),
    }
