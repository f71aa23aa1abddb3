"""The parameters that steer the queue, and those that a route does not know."""

import asyncio
from datetime import UTC, datetime

import pytest

from tests.support.api import path_of


@pytest.fixture
async def api(serve):
    return await serve("--no-worker")


async def test_put_and_patch_steer_the_job(library, api):
    def job():
        [only] = library.jobs()
        return only["group_id"], only["priority"], only["start_after"]

    later = datetime(2999, 1, 1, tzinfo=UTC)
    query = "?tenant=t1&priority=-10&start_after=2999-01-01T02:00:00%2B02:00"
    assert (await api("PUT", path_of("a", query), data=b"x")).status == 202
    assert job() == ("t1", -10, later)
    assert (await api("PUT", path_of("a", "?priority=-20"), data=b"x")).status == 200
    assert (await api("PUT", path_of("a", "?priority=3"), data=b"x")).status == 202
    assert (await api("PATCH", path_of("a"), json={"tenant": "t2"})).status == 200
    assert job() == ("t2", 3, later) and library.status("a")["tenant"] == "t2"


async def test_parameter_that_is_wrong_or_would_mislead_is_refused(library, api):
    library.submit("a")
    link = (await api("GET", path_of("a"))).data["link"]
    for method, path, field in [
        ("PUT", path_of("a", "?start_after=60"), "start_after"),
        ("PUT", path_of("a", "?start_after=2999-01-01T00:00:00"), "start_after"),
        ("PUT", path_of("a", "?priority=2147483648"), "priority"),
        ("PUT", path_of("a", "?filename=a.pdf"), "filename"),
        ("PUT", path_of("a", "?%FF=1"), "\ufffd"),
        ("DELETE", path_of("a", "?dry_run=1"), "dry_run"),
        ("POST", path_of("a", "/retry?priority=5"), "priority"),
        ("POST", "/v1/lookup?size=512", "size"),
        ("GET", "/v1/documents?offset=50", "offset"),
        ("GET", path_of("a", "?wait=5"), "wait"),
        ("GET", path_of("a", "/thumbnail?page=2"), "page"),
        ("GET", path_of("a", "/thumbnail?Size=512"), "Size"),
        ("GET", f"{link}&format=png", "format"),
    ]:
        response = await api(method, path, data=b"new" if method == "PUT" else None)
        assert (response.status, response.data["field"]) == (400, field), path
    assert (await api("POST", "/v1/lookup", json={"ids": [], "wait": 5})).data["field"] == "wait"
    assert library.original("a") == b"Some words"
    for path, status in (f"{link}&v=1&utm_source=x&page=", 202), ("/v1/documents?_=1", 200):
        assert (await api("GET", path)).status == status


@pytest.mark.parametrize(
    ("change", "states"),
    [
        ("_fail('a', 'encrypted', 'No.')", ["failed", "failed", "queued"]),
        ("remove('a')", ["failed", "queued"]),
    ],
)
async def test_lookup_waits_for_one_of_the_unfinished(library, api, change, states):
    for id in "settled", "a", "b":
        library.submit(id)
    library.submit("hidden", owner="other")
    library.sql("SELECT thumbnailer._fail('settled', 'encrypted', 'No.')")

    async def look_up(*ids):
        response = await api("POST", "/v1/lookup?wait=60", json={"ids": ids})
        return [each["state"] for each in response.data["documents"]]

    assert await look_up("settled", "hidden", "missing") == ["failed"]
    waiting = asyncio.create_task(look_up("settled", "a", "b", "b", "hidden"))
    await api.has_waiting(1)
    library.sql("SELECT thumbnailer.remove('hidden'), thumbnailer._announce('settled', 'failed')")
    await api("GET", "/readyz")
    library.sql(f"SELECT thumbnailer.{change}")
    assert await asyncio.wait_for(waiting, 30) == states
    timed_out = await api("POST", "/v1/lookup?wait=1", json={"ids": ["b"]})
    assert timed_out.data["documents"][0]["state"] == "queued"
