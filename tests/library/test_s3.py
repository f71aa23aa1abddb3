"""What buckets do that folders do not, and how other makers' servers differ from Amazon's."""

import base64
import random
import zlib
from contextlib import aclosing, asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer

from tests.library.test_stores import code_for, read
from tests.support.processes import eventually
from thumbnailer.library.stores import open_store

pytestmark = pytest.mark.parametrize("store", ["s3"], indirect=True)
CONTENT = random.Random(1).randbytes(3 * 2**20)


@asynccontextmanager
async def answered_by(handler, monkeypatch, limit=2**22):
    (app := web.Application()).router.add_get("/{key:.*}", handler)
    async with LoopbackServer(app) as server:
        monkeypatch.setenv("AWS_ENDPOINT", str(server.make_url("")))
        opened = open_store("s3://library", None, limit)
        try:
            yield opened
        finally:
            await opened.close()


async def test_keys_with_empty_names_are_read_and_imported(library, store, serve):
    keys = ["/lead.txt", "t1//b.txt", "t1/b.txt"]
    for key in keys:
        store.put(key, key.encode())
    opened = open_store(store.address, None, 100)
    assert [(await read(opened, key)).decode() for key in keys] == keys
    assert [file.key async for file in opened.list("")] == keys
    await opened.close()
    for summary in "3 queued", "3 unchanged":
        importing = library.launch("import", ".", "--owner", "o", source_store=store.address)
        await eventually(lambda: importing.process.poll() is not None)  # noqa: B023
        assert summary in importing.output
    api = await serve("--no-worker", source_store=store.address)
    answers = [await api("PUT", f"/v1/documents/a?source_key={key}") for key in (*keys, "a/../b")]
    assert [answer.status for answer in answers] == [202, 202, 202, 400]


async def test_range_with_the_whole_objects_checksum(store, monkeypatch):
    async def as_older_ceph(request):
        start, stop, _ = request.http_range.indices(len(CONTENT))
        headers = {
            "ETag": '"a"',
            "Content-Range": f"bytes {start}-{stop - 1}/{len(CONTENT)}",
            "x-amz-checksum-crc32": base64.b64encode(zlib.crc32(CONTENT).to_bytes(4)).decode(),
        }
        return web.Response(status=206, body=CONTENT[start:stop], headers=headers)

    async with answered_by(as_older_ceph, monkeypatch) as opened:
        assert await read(opened, "k", 2**22) == CONTENT
        # The checksum is compared only once an answer has been read to its end.
        async with aclosing(opened.read("k", range(9))) as chunks:
            assert b"".join([chunk.data async for chunk in chunks]) == CONTENT[:9]


async def test_answer_that_ignores_the_range_and_has_no_length(store, monkeypatch):
    async def as_google_for_gzip(request):
        response = web.Response(body=CONTENT, headers={"ETag": 'W/"a"'})
        response.enable_chunked_encoding()
        return response

    async with answered_by(as_google_for_gzip, monkeypatch) as opened:
        assert await read(opened, "k", 2**22) == CONTENT
    async with answered_by(as_google_for_gzip, monkeypatch, limit=2**20) as opened:
        assert await code_for(read(opened, "k", 2**22)) == "too_large"


async def test_archived_object_fails_at_once_and_says_why(library, store):
    store.put("k", b"Words", StorageClass="GLACIER")
    library.submit_key("a", "k")
    worker = await library.start("worker", source_store=store.address)
    status = await library.settled("a")
    assert status["error_code"] == "unavailable" and "archived" in status["error_message"]
    assert len(worker.events("render failed")) == 1
