"""What `retry --outdated` and `--incomplete` take up."""

import json

import pytest

from fixtures.mail import eml_of
from fixtures.media import recording
from tests.support.api import path_of
from tests.support.documents import with_lost_scan
from tests.support.pictures import RED, swatch

QUEUED = "SELECT array_agg(id::text ORDER BY id) FROM thumbnailer.status WHERE state = 'queued'"


async def test_outdated_is_what_would_now_differ(library):
    documents = {
        "gif": swatch(RED, format="GIF"),
        "mail": eml_of(),
        "refused": b"%!PS-Adobe-3.0\n",
        "unnamed": b"\0\1\2\3" * 99,
        "refused anew": b"%PDF-",
    }
    worker = await library.start("worker")
    for id, content in documents.items():
        library.submit(id, content)
        await library.settled(id)
    await worker.stop()
    assert library.run("retry", "--outdated").stdout == "0 queued.\n"

    library.sql("""
        UPDATE thumbnailer.thumbnails SET renderer_version = 1;
        UPDATE thumbnailer.documents SET format = 'text' WHERE id = 'mail';
        UPDATE thumbnailer.documents SET refused_version = DEFAULT WHERE id <> 'refused anew'""")
    assert json.loads(library.run("status", "--json").stdout)["outdated"] == 3
    library.run("retry", "--outdated")
    assert library.value(QUEUED) == ["mail", "refused", "unnamed"]


async def test_picture_of_a_files_source_is_withdrawn_once_it_is_named(library):
    library.submit("a", b"%!PS-Adobe-3.0\n")
    library.sql("""
        UPDATE thumbnailer.documents SET format = 'text';
        INSERT INTO thumbnailer.thumbnails VALUES ('a', 'tag', 1, 1, NULL, '', 1, now(), 'x')""")
    await library.start("worker")
    status = await library.settled("a")
    assert (status["format"], status["has_thumbnail"]) == ("eps", False)


async def test_incomplete_is_stored_served_and_retried(library, serve):
    api = await serve()
    page = "0 99 200 99 re f 60 0 0 60 0 0 cm"
    for id, content in {"whole": page, "part": f"{page} /I Do"}.items():
        library.submit(id, with_lost_scan(content))
        assert (await library.settled(id))["incomplete"] is (id == "part")
        details = await (await api("GET", path_of(id))).json()
        assert details["thumbnail"]["incomplete"] is (id == "part")
    await library.services[0].stop()
    assert library.run("retry", "--incomplete").stdout == "1 queued.\n"
    assert library.value(QUEUED) == ["part"]


async def test_failed_redraw_of_sound_in_a_video_container_keeps_its_thumbnail(library):
    library.submit("a", recording("matroska", "pcm_s16le"))
    worker = await library.start("worker")
    assert (await library.settled("a"))["format"] == "audio"
    await worker.stop()
    library.sql("SELECT thumbnailer.retry('a')")
    library.sql("UPDATE thumbnailer.original_pieces SET content = substring(content FOR 60)")
    await library.start("worker")
    status = await library.reaches("a", "failed")
    assert (status["format"], status["has_thumbnail"]) == ("audio", True)


@pytest.mark.parametrize("route", ["", "/thumbnail", "/thumbnail?size=512"])
async def test_outdated_thumbnail_is_served_and_queued_once_when_it_is_viewed(
    library, serve, route
):
    worker = await library.start("worker")
    for id, content in ("a", b"Words"), ("unseen", b"Words"), ("refused", b"%PDF-"):
        library.submit(id, content)
        await library.settled(id)
    await worker.stop()
    library.sql("""
        UPDATE thumbnailer.thumbnails SET renderer_version = 1;
        UPDATE thumbnailer.documents SET refused_version = 1, owner = 'has left';
        SELECT thumbnailer.revoke_view(id, 'has left') FROM thumbnailer.status""")
    api = await serve("--no-worker")
    assert (await api("GET", "/v1/documents")).status == 200 and library.value(QUEUED) is None
    assert (await api("GET", path_of("a", route))).status == 200
    await api("GET", path_of("refused", route))
    assert library.value(QUEUED) == ["a", "refused"]
    assert library.jobs()[3]["priority"] < 0

    rows = """SELECT xmin::text, xmax::text FROM thumbnailer.documents
        UNION ALL SELECT xmin::text, xmax::text FROM pgboss.job"""
    before = library.sql(rows)
    assert (await api("GET", path_of("a", route))).status == 200 and library.sql(rows) == before
    await library.start("worker")
    await library.reaches("a", "ready"), await library.reaches("refused", "failed")
    assert json.loads(library.run("status", "--json").stdout)["outdated"] == 1
    await api("GET", path_of("refused", route))
    assert len(library.jobs()) == 5


async def test_without_backfill_a_registered_document_waits_until_it_is_asked_for(library, serve):
    for id in "ab":
        library.sql("SELECT thumbnailer.register(%s, 'owner', 'a.txt', 'Words')", id)
    api = await serve(backfill=False)
    assert (await api("GET", path_of("a", "/thumbnail?wait=40"))).status == 200
    assert library.status("b")["state"] == "pending"
