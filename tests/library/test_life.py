"""Renaming, transferring and erasing documents."""

import psycopg
import pytest

from tests.support.api import path_of
from tests.support.pictures import RED, swatch

MANY = "SELECT thumbnailer.submit(%s || n, %s, 'n', 'x') FROM generate_series(1, %s::int) n"
GRANTS = "SELECT array_agg(document_id || ':' || subject ORDER BY 1) FROM thumbnailer.grants"


def update(library, id, name=None, owner=None):
    return library.value("SELECT thumbnailer.update(%s, name => %s, owner => %s)", id, name, owner)


async def test_rename_and_transfer_need_no_source_and_draw_nothing(serve, library):
    api = await serve()
    library.submit("a", swatch(RED), name="a.png")
    before = await library.settled("a")
    link = (await api("GET", path_of("a"))).data["link"]
    renamed = await api("PATCH", path_of("a"), json={"name": "Holiday.jpeg"})
    assert (renamed.status, renamed.data) == (200, {"id": "a", "state": "ready"})
    assert (await api("GET", "/v1/documents?q=holiday")).data["documents"][0]["id"] == "a"
    assert (await api("PATCH", path_of("a"), json={"owner": "heir"})).status == 200
    after = library.status("a")
    assert (after["name"], after["owner"]) == ("Holiday.jpeg", "heir")
    assert after["rendered_at"] == before["rendered_at"] and len(library.jobs()) == 1
    assert (await api("GET", link, None)).status == 404
    assert (await api("GET", path_of("a", "/thumbnail"), library.token("heir"))).status == 200

    for body, field in [
        ({}, "body"),
        ([], "body"),
        ({"name": ""}, "name"),
        ({"name": "\0"}, "name"),
        ({"owner": "x" * 256}, "owner"),
        ({"name": "b", "onwer": "x"}, "onwer"),
    ]:
        refused = await api("PATCH", path_of("a"), json=body)
        assert (refused.status, refused.data["field"]) == (400, field)
    stale = {"If-Unmodified-Since": "Sat, 01 Jan 2000 00:00:00 GMT"}
    assert (await api("PATCH", path_of("a"), headers=stale, json={"name": "b"})).status == 412
    assert (await api("PATCH", path_of("absent"), json={"name": "b"})).status == 404
    assert library.status("a") == after and update(library, "absent", "b") is False


@pytest.mark.parametrize(
    ("state", "format", "code", "change", "is_queued"),
    [
        ("failed", None, "forbidden", {"owner": "heir"}, True),
        ("failed", None, "forbidden", {"owner": "owner", "name": "b.txt"}, False),
        ("failed", "pdf", "corrupt", {"owner": "heir"}, False),
        ("processing", None, None, {"owner": "heir"}, True),
        ("pending", None, None, {"owner": "heir"}, False),
        ("ready", "text", None, {"owner": "heir", "name": "b.TXT"}, False),
        ("ready", "text", None, {"name": "a.csv"}, True),
        ("ready", "tiff", None, {"name": "a.nef"}, True),
        ("ready", "docx", None, {"name": "a.csv"}, False),
        ("failed", None, "unsupported", {"name": "a.tga"}, True),
        ("failed", "docx", "corrupt", {"name": "a.doc"}, False),
    ],
)
def test_what_an_update_queues(library, state, format, code, change, is_queued):
    library.sql("SELECT thumbnailer.register('a', 'owner', 'a.txt', 'x')")
    setting = "UPDATE thumbnailer.documents SET state = %s, format = %s, error_code = %s"
    library.sql(setting, state, format, code)
    assert update(library, "a", **change) is True
    assert len(library.jobs()) == is_queued
    status = library.status("a")
    assert (status["state"], status["error_code"]) == (
        ("queued", None) if is_queued else (state, code)
    )


async def test_page_that_was_empty_is_drawn_once_it_is_named_as_text(library):
    library.submit("a", b"<html><script>start()</script></html>", name="a.html")
    await library.start("worker")
    assert (await library.settled("a"))["error_code"] == "empty"
    update(library, "a", name="a.txt")
    assert (await library.reaches("a", "ready"))["format"] == "text"


async def test_transfer_draws_what_was_forbidden(library):
    library.submit("a"), library.sql("SELECT thumbnailer.revoke_view('a', 'owner')")
    await library.start("worker")
    assert (await library.settled("a"))["error_code"] == "forbidden"
    update(library, "a", owner="heir")
    assert (await library.settled("a"))["state"] == "ready"


def test_removing_by_id(library):
    for id in "a", "locked", "kept":
        library.submit(id)
    assert [
        library.run("remove", *arguments).returncode
        for arguments in ([], ["a", "--owner", "owner"])
    ] == [
        2,
        2,
    ]
    with library.connect() as application:
        application.execute("SELECT thumbnailer.grant_view('locked', 'friend')")
        run = library.run("remove", "a", "absent", "locked")
    assert (run.returncode, run.stdout) == (1, "1 removed.\n")
    assert "absent: there is no such" in run.stderr and "1 passed over" in run.stderr
    assert [bool(library.status(id)) for id in ("a", "locked", "kept")] == [False, True, True]


def test_erasure_commits_in_batches_and_a_locked_document_holds_up_no_other(library):
    library.sql(MANY, "own ", "leaver", 250), library.sql(MANY, "shared ", "stayer", 2)
    library.sql("SELECT thumbnailer.grant_view(id, 'leaver') FROM thumbnailer.status")
    library.sql("SELECT thumbnailer.grant_view('own 2', 'stayer')")
    with library.connect() as application:
        application.execute("SELECT thumbnailer.update('own 1'), thumbnailer.update('shared 1')")
        run = library.run("remove", "--owner", "leaver")
    assert (run.returncode, run.stdout) == (1, "249 removed, 1 revoked.\n")
    assert "Run it again" in run.stderr
    transactions = "SELECT count(DISTINCT completed_on) FROM pgboss.job WHERE state = 'cancelled'"
    assert library.value(transactions) == 3
    run = library.run("remove", "--owner", "leaver")
    assert (run.returncode, run.stdout) == (0, "1 removed, 1 revoked.\n")
    assert sorted(library.value(GRANTS)) == ["shared 1:stayer", "shared 2:stayer"]
    for table in "documents", "original_pieces", "names":
        assert library.value(f"SELECT count(*) FROM thumbnailer.{table}") == 2


def test_erasure_reads_only_its_batch(library):
    role, url = library.new_role()
    library.sql(f"""GRANT USAGE ON SCHEMA thumbnailer TO {role};
        GRANT EXECUTE ON FUNCTION thumbnailer.remove_owned, thumbnailer.revoke_all TO {role}""")
    entries_read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid))
        FROM pg_class WHERE relnamespace = 'thumbnailer'::regnamespace"""
    library.sql("VACUUM ANALYZE")
    with psycopg.connect(url) as application:

        def cost(function, subject):
            before = application.execute(entries_read).fetchone()[0]
            call = f"SELECT thumbnailer.{function}(%s, 5)"
            count = application.execute(call, [subject]).fetchone()[0]
            read = application.execute(entries_read).fetchone()[0] - before
            application.commit()
            return count, read

        for _ in range(10):  # by when its plans are kept
            cost("remove_owned", "nobody"), cost("revoke_all", "nobody")
        library.sql(MANY, "first ", "stayer", 500), library.sql(MANY, "last ", "leaver", 500)
        for _ in "before", "after analysis":
            for function in "remove_owned", "revoke_all":
                for subject, expected in ("leaver", 5), ("nobody", 0):
                    count, read = cost(function, subject)
                    assert count == expected <= read < 100, (function, subject)
            library.sql("ANALYZE")
