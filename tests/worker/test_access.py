"""Permissions that are decided outside our grants."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.processes import eventually
from tests.support.proxy import Proxy
from thumbnailer.access.spicedb import SpiceDBAccess, object_id
from thumbnailer.errors import Unavailable
from thumbnailer.settings import Settings

RULES = """
    CREATE TABLE shares (subject text, id text);
    CREATE FUNCTION public.can_view(subject text, ids text[]) RETURNS SETOF text LANGUAGE sql
      AS 'SELECT id FROM shares WHERE shares.subject = $1 AND id = ANY ($2)'"""


async def test_function_decides_and_its_writers_lock_out_publication(library):
    library.sql(RULES)
    library.sql("INSERT INTO shares VALUES ('owner', 'shared'), ('owner', 'revoked')")
    worker = await library.start(
        "worker", access="sql", access_function="public.can_view", access_lock=7
    )
    library.submit("shared"), library.submit("private")
    assert (await library.settled("shared"))["state"] == "ready"
    assert (await library.settled("private"))["error_code"] == "forbidden"

    decoder = await worker.freeze_renders()
    library.submit("revoked")
    await library.reaches("revoked", "processing")
    with library.connect() as writer:
        writer.execute("SELECT pg_advisory_xact_lock(7)")
        writer.execute("DELETE FROM shares")
        decoder.resume()
        await library.has_a_waiter()
    assert (await library.settled("revoked"))["error_code"] == "forbidden"
    assert library.thumbnail("revoked") is None


async def test_failing_function_is_cut_short_and_shows_in_the_status(library):
    library.sql("""CREATE FUNCTION public.can_view(text, text[]) RETURNS SETOF text LANGUAGE sql
        AS $$SELECT id FROM unnest($2) id, pg_sleep(id::int)$$""")
    settings = {"access_timeout": 1, "retry_delay": 600, "retry_delay_max": 600}
    await library.start("worker", access="sql", access_function="public.can_view", **settings)
    library.submit("5"), library.submit("0")
    # A job that the application sent itself must be adopted even so.
    library.sql("""SELECT thumbnailer.register('word', 'o', 'n', 'x');
        INSERT INTO pgboss.job (name, data, retry_limit, dead_letter)
        VALUES ('thumbnail-render', '{"documentId": "word"}', 0, 'thumbnail-failed')""")
    await library.reaches("0", "ready")
    slow = json.loads(library.run("status", "5", "--json").stdout)
    assert (slow["state"], slow["attempts"], slow["error_code"]) == ("queued", 1, "unavailable")
    assert "no answer in 1 s" in slow["error_message"]
    assert "22P02" in (await library.reaches("word", "failed"))["error_message"]


async def test_function_that_fails_for_every_real_id_is_an_outage(library):
    library.sql("""CREATE FUNCTION public.can_view(text, text[]) RETURNS SETOF text LANGUAGE plpgsql
        AS $$ BEGIN FOR place IN 1 .. cardinality($2) LOOP
          PERFORM FROM remote; RETURN NEXT $2[place]; END LOOP; END $$""")
    worker = await library.start(
        "worker", access="sql", access_function="public.can_view", retry_limit=0
    )
    for id in "abc":
        library.submit(id)
    await eventually(lambda: worker.events("claiming paused"))
    library.sql("CREATE TABLE remote ()")
    assert {(await library.settled(id))["state"] for id in "abc"} == {"ready"}


@given(st.text(min_size=1), st.text(min_size=1))
def test_spicedb_ids_are_valid_and_distinct(first, second):
    assert re.fullmatch(r"[A-Za-z0-9/_|=+-]+", object_id(first))
    assert (object_id(first) == object_id(second)) == (first == second)
    assert object_id(object_id(first + "@")) != object_id(first + "@")


async def test_spicedb_answers(spicedb):
    access = SpiceDBAccess(Settings(**spicedb.settings))
    spicedb.write("a", "reader=40example=2Ecom")
    spicedb.write("report=2Epdf", "reader=40example=2Ecom")
    spicedb.write("conditional", "reader=40example=2Ecom", caveat="on_site")
    ids = ["a", "report.pdf", "report=2Epdf", "conditional", "other", "*", "é" * 255]
    assert await access.viewable("reader@example.com", ids, "thumbnail") == {"a", "report.pdf"}
    assert spicedb.calls == ["CheckBulkPermissions"]
    assert await access.viewable("reader@example.com", ["conditional"], "thumbnail") == set()
    assert await access.viewable("*", ["a"], "thumbnail") == set()
    spicedb.write("a", "reader=40example=2Ecom", "DELETE")
    assert await access.viewable("reader@example.com", ["a"], "thumbnail") == set()
    spicedb.stop()
    with pytest.raises(Unavailable):
        await access.viewable("reader@example.com", ids, "thumbnail")
    await access.close()


async def test_spicedb_error_for_one_document_hides_only_that_one(spicedb):
    access = SpiceDBAccess(Settings(**spicedb.settings, access_timeout=30))
    spicedb.write("a", "owner"), spicedb.make_cycle("loop"), spicedb.make_cycle("knot")
    assert await access.viewable("owner", ["loop", "a", "other"], "thumbnail") == {"a"}
    with pytest.raises(Unavailable):
        await access.viewable("owner", ["loop", "knot"], "thumbnail")
    await access.close()


async def test_silent_connection_to_spicedb_is_replaced(spicedb):
    spicedb.write("a", "owner")
    with Proxy(spicedb.port) as proxy:
        through = {"spicedb_endpoint": f"127.0.0.1:{proxy.port}"}
        access = SpiceDBAccess(Settings(**spicedb.settings | through))
        assert await access.viewable("owner", ["a"], "thumbnail") == {"a"}
        proxy.black_hole()
        with pytest.raises(Unavailable, match="DEADLINE_EXCEEDED"):
            await access.viewable("owner", ["a"], "thumbnail")
        assert await access.viewable("owner", ["a"], "thumbnail") == {"a"}
        await access.close()


async def test_worker_with_spicedb_sees_a_revocation_and_waits_out_an_outage(library, spicedb):
    for id in "allowed", "revoked", "first", "second":
        spicedb.write(id, "owner")
    worker = await library.start("worker", **spicedb.settings, retry_limit=0)
    library.submit("allowed"), library.submit("denied")
    assert (await library.settled("allowed"))["state"] == "ready"
    assert (await library.settled("denied"))["error_code"] == "forbidden"

    decoder = await worker.freeze_renders()
    library.submit("revoked")
    await library.reaches("revoked", "processing")
    spicedb.write("revoked", "owner", "DELETE")
    decoder.resume()
    assert (await library.settled("revoked"))["error_code"] == "forbidden"

    spicedb.stop()
    library.submit("first"), library.submit("second")
    await eventually(lambda: worker.events("job put back"))
    assert worker.events("claiming paused") and library.jobs()[-1]["state"] == "created"
    assert "UNAVAILABLE" in library.status("first")["error_message"]
    spicedb.start()
    assert [(await library.settled(id))["state"] for id in ("first", "second")] == ["ready"] * 2


@pytest.mark.parametrize("wrong", [{"spicedb_permission": "absent"}, {"spicedb_token": "wrong"}])
def test_wrong_spicedb_settings_fail_at_start(library, spicedb, wrong):
    run = library.run("worker", **spicedb.settings | wrong)
    assert run.returncode == 2 and "THUMBNAILER_SPICEDB_TOKEN" in run.stderr
