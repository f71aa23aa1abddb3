"""A document is rendered once its owner may view it, or for a viewer who may and asks."""

import pytest

from tests.support.api import path_of
from tests.support.processes import eventually
from tests.worker.test_access import RULES
from tests.worker.test_worker import run_cleanup

BY_FUNCTION = {"access": "sql", "access_function": "public.can_view"}
SHARE = "INSERT INTO shares VALUES (%s, 'a')"


async def test_permission_that_comes_after_the_commit(library):
    library.sql(RULES)
    await library.start("worker", **BY_FUNCTION, retry_limit=99)
    library.submit("a")
    await eventually(lambda: library.status("a")["error_code"] == "forbidden")
    library.sql(SHARE, "owner")
    assert (await library.settled("a"))["state"] == "ready" and len(library.jobs()) == 1


@pytest.mark.parametrize("way", ["SQL", "HTTP"])
async def test_granting_the_owner_access_queues_it_again(library, serve, way):
    library.submit("a"), library.sql("SELECT thumbnailer.revoke_view('a', 'owner')")
    api = await serve(retry_limit=0)
    assert (await library.settled("a"))["error_code"] == "forbidden"
    for subject, jobs in ("friend", 1), ("owner", 2), ("owner", 2):
        if way == "SQL":
            library.sql("SELECT thumbnailer.grant_view('a', %s)", subject)
        else:
            await api("PUT", path_of("a", f"/grants/{subject}"))
        assert len(library.jobs()) == jobs
    assert (await library.settled("a"))["state"] == "ready"


@pytest.mark.parametrize(
    ("state", "code", "is_queued"),
    [
        ("processing", None, True),
        ("queued", "forbidden", True),
        ("queued", None, False),
        ("failed", "corrupt", False),
        ("ready", None, False),
    ],
)
def test_grant_that_races_a_refusal_is_not_missed(library, state, code, is_queued):
    library.submit("a"), library.sql("SELECT thumbnailer.revoke_view('a', 'owner')")
    library.sql("UPDATE thumbnailer.documents SET state = %s, error_code = %s", state, code)
    library.sql("SELECT thumbnailer.grant_view('a', 'owner')")
    expected = ["cancelled", "created"] if is_queued else ["created"]
    assert [job["state"] for job in library.jobs()] == expected


@pytest.mark.parametrize("route", ["", "/thumbnail"])
@pytest.mark.parametrize("state", ["failed", "between retries", "pending"])
async def test_viewer_gets_a_file_whose_owner_has_left(library, serve, route, state):
    library.sql(RULES), library.sql(SHARE, "friend")
    pause = {"retry_delay": 3600, "retry_delay_max": 3600, "backfill": False}
    api = await serve(**BY_FUNCTION, **pause, retry_limit=int(state != "failed"))
    if state == "pending":
        library.sql("SELECT thumbnailer.register('a', 'owner', 'a.txt', 'Words')")
    else:
        library.submit("a")
        await eventually(lambda: library.status("a")["error_code"] == "forbidden")
        await library.reaches("a", "failed" if state == "failed" else "queued")
    before = library.status("a")
    assert (await api("GET", path_of("a", route), library.token("stranger"))).status == 404
    assert library.status("a") == before
    answer = await api("GET", path_of("a", route), library.token("friend"))
    assert answer.data["state"] in ("pending", "queued")
    await library.reaches("a", "ready")
    assert library.value("SELECT asked_by FROM thumbnailer.documents") is None


async def test_viewer_who_loses_access_in_mid_render_gets_nothing_stored(library, serve):
    library.sql(RULES), library.sql(SHARE, "friend")
    library.sql("SELECT thumbnailer.register('a', 'owner', 'a.txt', 'Words')")
    api = await serve(**BY_FUNCTION, backfill=False, retry_limit=0)
    decoder = await api.service.freeze_renders()
    await api("GET", path_of("a"), library.token("friend"))
    await library.reaches("a", "processing")
    library.sql("DELETE FROM shares"), decoder.resume()
    status = await library.settled("a")
    assert (status["error_code"], status["has_thumbnail"]) == ("forbidden", False)


async def test_erasure_forgets_who_asked(library, serve):
    api = await serve("--no-worker")
    library.submit("a"), library.sql("SELECT thumbnailer.grant_view('a', 'friend')")
    await api("GET", path_of("a"), library.token("friend"))
    assert library.value("SELECT asked_by FROM thumbnailer.documents") == "friend"
    library.run("remove", "--owner", "friend")
    assert b"friend" not in library.dump("--data-only").stdout


async def test_cleanup_finds_it_if_nobody_looks(library):
    library.sql(RULES), library.submit("a"), library.submit("never")
    await library.start("worker", **BY_FUNCTION, retry_limit=0)
    assert {(await library.settled(id))["error_code"] for id in ("a", "never")} == {"forbidden"}
    library.sql(SHARE, "owner")
    await run_cleanup(library)
    await library.reaches("a", "ready")
    assert len(library.jobs()) == 3


async def test_worker_that_dies_on_the_last_retry_leaves_it_forbidden(library):
    """As `crashed`, the document would not be drawn when its permission came."""
    library.sql(RULES), library.submit("a"), library.submit("never refused")
    library.sql("UPDATE thumbnailer.documents SET state = 'processing'")
    library.sql(
        "UPDATE thumbnailer.documents SET (error_code, error_message) = ('forbidden', 'No.') "
        "WHERE id = 'a'"
    )
    library.sql(
        "UPDATE pgboss.job SET state = 'active', retry_count = retry_limit, started_on = now(), "
        "heartbeat_on = now() - interval '1 hour' WHERE name = 'thumbnail-render'"
    )
    await library.start("worker", **BY_FUNCTION)
    assert (await library.settled("never refused"))["error_code"] == "crashed"
    assert (await library.settled("a"))["error_code"] == "forbidden"
    library.sql(SHARE, "owner")
    await run_cleanup(library)
    await library.reaches("a", "ready")
