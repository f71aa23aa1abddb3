"""A change that is mistaken loses nothing, and one that is slow holds up no other."""

import asyncio
import resource
from pathlib import Path

import psutil

from tests.support.api import path_of
from tests.support.processes import eventually

LONG_AGO, FAR_AHEAD = "Mon, 01 Jan 1990 00:00:00 GMT", "Tue, 01 Jan 2999 00:00:00 GMT"


async def no_chunks():
    return
    yield


async def test_mistaken_change_loses_nothing(serve, library, tmp_path):
    api = await serve("--no-worker", source_store=tmp_path)
    library.submit("a"), library.submit_key("stored", "key")
    before = library.sql("TABLE thumbnailer.documents")
    for id in "a", "stored":
        for body in None, b"", no_chunks():
            response = await api("PUT", path_of(id, "?name=new.txt"), data=body)
            assert (response.status, response.data["field"]) == (400, "body")
            assert "use PATCH" in response.data["detail"]
        part = await api("PUT", path_of(id), data=b"x", headers={"Content-Range": "bytes 0-0/9"})
        assert (part.status, part.data["field"]) == (400, "Content-Range")
        for headers in (
            {"If-None-Match": "*"},
            {"If-Match": '"x"'},
            {"If-Unmodified-Since": LONG_AGO},
        ):
            for method, query, body in (
                ("PUT", "", b"x"),
                ("PUT", "?source_key=k", None),
                ("DELETE", "", None),
            ):
                response = await api(method, path_of(id, query), data=body, headers=headers)
                assert (response.status, response.data["code"]) == (412, "precondition_failed")
    assert (await api("PUT", path_of("new"), data=b"x", headers={"If-Match": "*"})).status == 412
    assert library.sql("TABLE thumbnailer.documents") == before
    assert library.original("a") == b"Some words"

    for number, headers in enumerate(
        [{"If-Match": "*"}, {"If-None-Match": '"x"'}, {"If-Unmodified-Since": FAR_AHEAD}]
    ):
        assert (await api("PUT", path_of("a"), data=str(number), headers=headers)).status == 202
    assert (await api("PUT", path_of("an empty file"))).status == 202

    for id in "vwxyz":
        answers = await asyncio.gather(
            *(
                api("PUT", path_of(id), data=number, headers={"If-None-Match": "*"})
                for number in "012345"
            )
        )
        statuses = [each.status for each in answers]
        assert sorted(statuses) == [202] + [412] * 5
        assert library.original(id) == str(statuses.index(202)).encode()


async def test_changes_to_locked_documents_hold_up_no_other(serve, library):
    api = await serve("--no-worker", pool_size=2)
    library.submit("locked"), library.submit("shared")
    with library.connect() as application:
        application.execute("SELECT thumbnailer.grant_view(id, 'friend') FROM thumbnailer.status")
        application.execute("SELECT thumbnailer.submit('unborn', 'o', 'n', 'x')")
        waiting = [
            asyncio.create_task(request)
            for request in [
                *(api("DELETE", path_of("locked")) for _ in range(6)),
                api("PUT", path_of("shared", "/grants/friend")),
                api("POST", path_of("shared", "/retry")),
                api("PUT", path_of("unborn"), data=b"y"),
            ]
        ]
        for id in "abcde":
            assert (await api("PUT", path_of(id), data=b"x")).status == 202
        assert (await api("DELETE", path_of("shared", "/grants/owner"))).status == 204
        assert not any(each.done() for each in waiting)
    assert [each.status for each in await asyncio.gather(*waiting)] == [204] * 7 + [202] * 2
    assert library.status("locked") is None and library.status("unborn")["owner"] == "o"


async def test_slow_uploads_hold_up_no_other_and_room_is_bounded(serve, library):
    api = await serve("--no-worker", max_file_bytes="1MiB")
    process = psutil.Process(api.service.process.pid)

    def held():
        """Bytes in its nameless files."""
        links = [
            descriptor
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir()
            if descriptor.is_file()
        ]
        return sum(link.stat().st_size for link in links if not link.stat().st_nlink)

    slow = [await api.raw_upload(f"slow {n}", 2**20, "Expect: 100-continue") for n in range(12)]
    for reader, writer in slow:
        assert b"100" in await reader.readuntil(b"\r\n\r\n")
        writer.write(b"x")
    assert (await api("PUT", path_of("large"), data=bytes(2**20))).status == 202

    for _, writer in slow:
        writer.write(bytes(2**20 - 2))
    await eventually(lambda: held() > 7.5 * 2**20)
    assert (await api("PUT", path_of("small"), data=bytes(100))).status == 202
    assert held() <= 8 * 2**20 + len(slow) * 2**18
    for _, writer in slow:
        writer.write(b"x")
    for reader, writer in slow:
        assert b"202" in await reader.readline()
        writer.close()


async def test_idle_connections_give_way_and_fill_no_log(serve, library):
    api = await serve("--no-worker")
    library.submit("a")
    psutil.Process(api.service.process.pid).rlimit(resource.RLIMIT_NOFILE, (160, 160))
    waiting = asyncio.create_task(api("GET", path_of("a", "/thumbnail?wait=60")))
    await api.has_waiting(1)
    idle = [await api.connect() for _ in range(250)]
    reader, writer = await api.raw_upload("b", 1)
    writer.write(b"x")
    assert b"202" in await asyncio.wait_for(reader.readline(), 45)
    library.sql("SELECT thumbnailer.remove('a')")
    assert (await waiting).status == 404  # a busy connection was not closed
    assert len(api.service.output) < 2000
    for _, each in [*idle, (reader, writer)]:
        each.close()
