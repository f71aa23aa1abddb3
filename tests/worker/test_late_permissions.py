"""A document whose owner may not view it yet is drawn once they may."""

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
async def test_view_finds_that_the_owner_has_access(library, serve, route):
    library.sql(RULES), library.submit("a"), library.sql(SHARE, "friend")
    library.sql("UPDATE thumbnailer.documents SET state = 'failed', error_code = 'forbidden'")
    api, friend = await serve("--no-worker", **BY_FUNCTION), library.token("friend")
    assert "forbidden" in (await api("GET", path_of("a", route), friend)).body.decode()
    library.sql(SHARE, "owner")
    assert (await api("GET", path_of("a", route), library.token("stranger"))).status == 404
    assert library.status("a")["state"] == "failed"
    assert (await api("GET", path_of("a", route), friend)).data["state"] == "queued"
    assert library.status("a")["state"] == "queued"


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
