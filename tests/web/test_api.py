import asyncio
import base64
import io
import json
import random
from unittest import mock

import jsonschema
import psutil
import pytest

from fixtures import SAMPLES
from fixtures.ole import ole_of
from tests.support.api import path_of
from tests.support.pictures import BLUE, RED, colour_at, difference, is_near, opened, swatch
from tests.support.processes import eventually
from thumbnailer.database import DocumentPool
from thumbnailer.library.catalogue import END, Catalogue
from thumbnailer.library.listing import STATES, Filter

THUMBNAIL = path_of("a", "/thumbnail")
ROLLBACKS = "SELECT xact_rollback FROM pg_stat_database WHERE datname = current_database()"


async def test_upload_wait_and_describe(serve):
    api = await serve()
    id, pdf = "reports/2024 {é} 100%.pdf?#", (SAMPLES / "report.pdf").read_bytes()
    assert (await api("PUT", path_of(id, "?name=A+%26+B.pdf"), data=pdf)).status == 202
    picture = await api("GET", path_of(id, "/thumbnail?wait=60"))
    assert (picture.status, picture.content_type, opened(picture.body).size) == (
        200,
        "image/webp",
        (181, 256),
    )
    assert picture.headers["Cache-Control"] == "private, no-cache"
    again = await api("PUT", path_of(id), data=pdf)
    assert (again.status, again.data) == (200, {"id": id, "state": "ready"})

    details = (await api("GET", path_of(id))).data
    description = (await api("GET", "/openapi.json", None)).data
    jsonschema.validate(details, description | {"$ref": "#/components/schemas/Document"})
    assert (details["id"], details["name"], details["error"]) == (id, "A & B.pdf", None)
    assert (details["thumbnail"]["width"], details["thumbnail"]["pages"]) == (181, 3)
    assert 17 <= len(base64.b64decode(details["thumbnail"]["placeholder"])) <= 25
    assert (await api("GET", details["thumbnail"]["url"], None)).body == picture.body


async def test_revalidation(serve, library):
    api = await serve()
    await api("PUT", path_of("a"), data=swatch(RED))
    tag = (await api("GET", THUMBNAIL + "?wait=60")).headers["ETag"]
    cases = {
        tag: 304,
        f"W/{tag}": 304,
        f'"x,y", {tag}': 304,
        "*": 304,
        '"x"': 200,
        tag[1:-1]: 200,
        '"*"': 200,
    }
    for method in "GET", "HEAD":
        for condition, status in cases.items():
            response = await api(method, THUMBNAIL, headers={"If-None-Match": condition})
            assert (response.status, response.headers["ETag"]) == (status, tag)
            assert response.headers["Cache-Control"] == "private, no-cache"
            assert bool(response.body) == ((method, status) == ("GET", 200))

    await api("PUT", path_of("a"), data=swatch(BLUE))
    replaced = await api("GET", THUMBNAIL + "?wait=60", headers={"If-None-Match": tag})
    assert replaced.headers["ETag"] != tag and is_near(colour_at(replaced.body), BLUE)


async def test_304_does_not_read_the_image(serve, library):
    api = await serve()
    await api("PUT", path_of("a"), data=(SAMPLES / "report.pdf").read_bytes())
    tag = (await api("GET", THUMBNAIL + "?wait=60")).headers["ETag"]
    storage = library.value(
        "SELECT reltoastrelid::regclass::text FROM pg_class WHERE relname = 'thumbnails'"
    )
    with library.connect() as blocker:
        blocker.execute(f"REINDEX TABLE {storage}")  # until it commits, no image can be read
        assert (await api("GET", THUMBNAIL, headers={"If-None-Match": tag})).status == 304
        assert (await api("GET", THUMBNAIL)).status == 503


async def test_waiting_holds_no_connection_and_checks_access_on_waking(serve, library):
    api = await serve("--no-worker", pool_size=2)
    library.submit("a")
    library.sql("SELECT thumbnailer.grant_view('a', 'friend')")
    for query in "", "?wait=1":
        pending = await api("GET", THUMBNAIL + query, headers={"If-None-Match": "*"})
        assert (pending.status, pending.headers["Cache-Control"]) == (202, "no-store")
        assert pending.headers["Retry-After"]
    tokens = [""] * 20 + [library.token("friend")]
    leaver, *waiters = [
        asyncio.create_task(api("GET", THUMBNAIL + "?wait=60", token)) for token in tokens
    ]
    await api.has_waiting(len(tokens))
    assert (await api("GET", path_of("a"))).data["state"] == "queued"
    leaver.cancel()
    library.sql(
        "SELECT thumbnailer.revoke_view('a', 'friend'), pg_notify(thumbnailer.channel(), 'junk')"
    )
    await library.start("worker")
    answers = await asyncio.wait_for(asyncio.gather(*waiters), 45)
    assert [each.status for each in answers] == [200] * 19 + [404]


async def test_failure_icon_and_retry(serve, library):
    api = await serve()
    await api("PUT", path_of("a", "?name=x.docx"), data=ole_of({"EncryptedPackage": b""}))
    await api("PUT", path_of("b", "?name=x.docx"), data=b"PK\3\4")
    failure = await api("GET", THUMBNAIL + "?wait=60")
    assert (failure.status, failure.data["code"]) == (422, "encrypted")
    assert (failure.content_type, failure.headers["Cache-Control"]) == (
        "application/problem+json",
        "no-store",
    )
    details = (await api("GET", path_of("a"))).data
    assert (details["error"]["code"], details["thumbnail"]) == ("encrypted", None)

    locked = await api("GET", details["link"] + "&fallback=icon", None)
    plain = await api("GET", path_of("b", "/thumbnail?wait=60&fallback=icon"))
    assert difference(locked.body, plain.body) > 1
    known = {"If-None-Match": locked.headers["ETag"]}
    assert (await api("GET", THUMBNAIL + "?fallback=icon", headers=known)).status == 304

    assert (await api("POST", path_of("a", "/retry"))).data == {"id": "a", "state": "queued"}
    assert len(library.jobs()) == 3


@pytest.mark.parametrize("settings", [{}, {"access": "sql", "access_function": "public.can_view"}])
async def test_lookup_and_paging_show_only_what_may_be_viewed(serve, library, settings):
    library.sql("""CREATE FUNCTION public.can_view(text, text[]) RETURNS SETOF text LANGUAGE sql
        AS 'SELECT id FROM unnest($2) id WHERE id::int % 100 = 0'""")
    api = await serve("--no-worker", **settings)
    library.sql("""SELECT thumbnailer.register(
        n::text, CASE n % 100 WHEN 0 THEN 'owner' ELSE 'other' END, 'n', 'x')
        FROM generate_series(1, 2600) n""")
    found = await api("POST", "/v1/lookup", json={"ids": [str(n) for n in range(299, 99, -1)]})
    assert [each["id"] for each in found.data["documents"]] == ["200", "100"]
    for limit in 4, 200:
        ids, cursor = [], ""
        while cursor is not None:
            page = (
                await api(
                    "GET", f"/v1/documents?state=pending,queued&limit={limit}&cursor={cursor}"
                )
            ).data
            ids, cursor = ids + [each["id"] for each in page["documents"]], page["next"]
        assert ids == [str(n) for n in range(2600, 0, -100)]
    assert (await api("GET", "/v1/documents?state=failed")).data == {"documents": [], "next": None}
    repeated, single = [
        (await api("GET", f"/v1/documents?{query}")).data
        for query in ("state=failed&state=pending", "state=pending")
    ]
    assert repeated["documents"] and repeated == single


async def test_listing_reads_only_the_subjects_documents_or_those_in_the_state(library):
    library.sql("SELECT thumbnailer.submit(n::text, 'few', 'n', 'x') FROM generate_series(1, 3) n")
    library.sql("""
        INSERT INTO thumbnailer.documents (id, owner, name, state)
          SELECT n, 'many', 'n', 'queued' FROM generate_series(4, 10000) n;
        UPDATE thumbnailer.documents SET state = 'failed' WHERE id = '4';
        INSERT INTO thumbnailer.grants
          SELECT id, owner, position FROM thumbnailer.documents WHERE owner = 'many'""")
    async with DocumentPool(library.url, 1) as pool:
        catalogue = Catalogue(pool, None, uses_grants=True)
        for subject, state, ids in (
            ("few", STATES, "321"),
            ("few", ["queued"], "321"),
            ("many", ["failed"], "4"),
            ("many", ["pending", "failed", "processing"], "4"),
        ):
            with mock.patch.object(pool, "fetch", wraps=pool.fetch) as fetch:
                rows, after = await catalogue.listing(subject, Filter(state), END, 50)
            assert ([row["id"] for row in rows], after) == (list(ids), None)
            assert fetch.call_count <= 3


async def test_bloat_of_the_job_table_is_a_metric(serve, library):
    library.sql("ALTER TABLE pgboss.job_common SET (autovacuum_enabled = false)")
    library.sql("""INSERT INTO pgboss.job (name, priority)
        SELECT 'thumbnail-render', n FROM generate_series(1, 1000) n""")
    library.sql("DELETE FROM pgboss.job WHERE priority > 250")
    dead = "SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'job_common'"
    await eventually(lambda: library.value(dead))
    api = await serve("--no-worker")
    assert await api.metric("job_table_bloat_ratio") == 0.75
    assert await api.metric("job_table_rows") == 250
    assert await api.metric('job_table_bytes{part="table"}') > 100_000


async def test_replacing_keeps_the_owner_and_grants_can_change(serve, library):
    api = await serve("--no-worker")
    await api("PUT", path_of("a", "?owner=author&name=a.txt"), data=b"One")
    await api("PUT", path_of("a"), data=b"Two")
    assert (library.status("a")["owner"], library.status("a")["name"]) == ("author", "a.txt")
    for method, status in ("PUT", 200), ("DELETE", 404):
        assert (await api(method, path_of("a", "/grants/owner"))).status == 204
        assert (await api("GET", path_of("a"))).status == status
    assert (await api("DELETE", path_of("a"))).status == 204 and library.status("a") is None


async def test_bad_input_names_its_field(serve, library):
    api = await serve("--no-worker")
    for method, path, body, field in [
        *(("GET", f"/v1/documents/{id}", None, "id") for id in ("%00", "%ff", "x" * 256)),
        ("PUT", "/v1/documents/a/grants/%00", None, "subject"),
        *(
            ("PUT", f"/v1/documents/a?name={name}", b"x", "name")
            for name in ("%00", "%ff", "x" * 1025)
        ),
        ("PUT", "/v1/documents/a?owner=" + "x" * 256, b"x", "owner"),
        ("PUT", "/v1/documents/a?source_key=k", None, "source_key"),
        ("PUT", "/v1/documents/a?source_version=1", b"x", "source_version"),
        *(("GET", f"{THUMBNAIL}?wait={wait}", None, "wait") for wait in ("-1", "nan", "%C2%B2")),
        ("GET", THUMBNAIL + "?fallback=x", None, "fallback"),
        *(("GET", f"{THUMBNAIL}?size={value}", None, "size") for value in ("0", "x", "9" * 10)),
        *(("GET", f"/v1/documents?q={text}", None, "q") for text in ("%00", "%ff", "x" * 1025)),
        ("GET", "/v1/documents?state=ready,", None, "state"),
        *(
            ("GET", f"/v1/documents?{name}={'9' * 19}", None, name)
            for name in ("state", "limit", "cursor")
        ),
        *(
            ("POST", "/v1/lookup", body, "body")
            for body in (b"", b"{", b"\xff", b"[" * 99999, b"[]", rb'{"ids": ["\ud800"]}')
        ),
        *(
            ("POST", "/v1/lookup", json.dumps(body), "ids")
            for body in (
                {},
                {"ids": "a"},
                {"ids": [1]},
                {"ids": ["\0"]},
                {"ids": ["a"] * 201},
            )
        ),
    ]:
        response = await api(method, path, data=body)
        assert (response.status, response.data["field"]) == (400, field), path
    assert (await api("PUT", path_of("a"), data={"file": io.BytesIO(b"x")})).status == 415
    assert (
        await api("PUT", path_of("a"), data=b"x", headers={"Content-Encoding": "gzip"})
    ).status == 415
    assert (await api("POST", path_of("a"))).data["code"] == "method_not_allowed"
    assert library.status("a") is None


async def test_size_limit_and_unfinished_uploads(serve, library):
    api = await serve("--no-worker", max_file_bytes="1MiB")
    for length, status in (2**20 + 1, b"413"), (2**20, b"100"):
        reader, writer = await api.raw_upload("a", length, "Expect: 100-continue")
        assert status in await reader.readline()
        writer.write(b"only the start")
        writer.close()

    async def chunks():
        for _ in range(5):
            yield bytes(2**18)

    assert (await api("PUT", path_of("a"), data=chunks())).data["code"] == "too_large"
    assert library.status("a") is None


async def test_flood_of_uploads_neither_starves_reads_nor_sits_in_memory(serve, library):
    api = await serve("--no-worker", pool_size=2)
    library.submit("a"), library.submit("locked")
    large = random.Random(1).randbytes(24 * 2**20)
    process = psutil.Process(api.service.process.pid)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + 120 * 2**20,) * 2)
    with library.connect() as application:
        application.execute("SELECT thumbnailer.grant_view('locked', 'friend')")
        flood = asyncio.gather(
            *(api("PUT", path_of("locked"), data=io.BytesIO(large)) for _ in range(12))
        )
        await eventually(lambda: library.value(ROLLBACKS) > 12)  # they are trying for the lock
        assert {(await api("GET", THUMBNAIL)).status for _ in range(20)} == {202}
    assert sorted(each.status for each in await flood) == [200] * 11 + [202]
    assert library.original("locked") == large


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
async def test_database_outage(serve, library, outage):
    api = await serve("--no-worker")
    library.submit("a")
    assert (await api("GET", THUMBNAIL)).status == 202
    server = psutil.Process(int((library.cluster.folder / "postmaster.pid").read_text().split()[0]))
    frozen = [server, *server.children()] if outage == "frozen" else []
    for process in list(frozen):
        try:
            process.suspend()
        except psutil.NoSuchProcess:  # It served a connection that has just closed.
            frozen.remove(process)
    if not frozen:
        library.cluster.stop()
    try:
        read, write, ready, healthy = await asyncio.gather(
            api("GET", THUMBNAIL),
            api("DELETE", path_of("b")),
            api("GET", "/readyz"),
            api("GET", "/healthz"),
        )
    finally:
        for process in frozen:
            process.resume()
        library.cluster.start()
    assert [each.status for each in (read, write, ready, healthy)] == [503, 503, 503, 200]
    assert read.data["code"] == "unavailable" and "database" in ready.data["problems"]

    async def has_recovered():
        return [(await api("GET", path)).status for path in (THUMBNAIL, "/readyz")] == [202, 200]

    await eventually(has_recovered)


async def test_permission_service_outage(serve, library, spicedb):
    api = await serve("--no-worker", **spicedb.settings)
    library.submit("a"), library.submit("b")
    spicedb.write("a", "owner")
    spicedb.calls.clear()
    found = await api("POST", "/v1/lookup", json={"ids": ["a", "b"]})
    assert [each["id"] for each in found.data["documents"]] == ["a"] and len(spicedb.calls) == 1
    assert (await api("GET", path_of("b", "/thumbnail"))).status == 404
    assert (await api("PUT", path_of("b", "/grants/owner"))).status == 409
    spicedb.stop()
    assert [(await api("GET", path)).status for path in (THUMBNAIL, path_of("absent"))] == [
        503,
        503,
    ]
    assert list((await api("GET", "/readyz")).data["problems"]) == ["access"]
    spicedb.start()

    async def has_recovered():
        return [(await api("GET", path)).status for path in (THUMBNAIL, "/readyz")] == [202, 200]

    await eventually(has_recovered)


async def test_cross_origin_callers_and_public_url(serve, library):
    library.submit("a")
    closed = await serve("--no-worker")
    opened_up = await serve(
        "--no-worker",
        cors_origins="https://a.example, https://b.example",
        public_url="https://t.example/x/",
    )
    for api, origin, is_allowed in [
        (closed, "https://b.example", False),
        (opened_up, "https://b.example", True),
        (opened_up, "https://c.example", False),
    ]:
        for method in "OPTIONS", "GET":
            response = await api(method, path_of("a"), headers={"Origin": origin})
            assert response.headers.get("Access-Control-Allow-Origin") == (
                origin if is_allowed else None
            )
    link = (await opened_up("GET", path_of("a"))).data["link"]
    assert link.startswith("https://t.example/x/v1/thumbnail?token=")
    # Another replica honours it, with nothing shared but the database and the secret.
    assert (await closed("GET", link.removeprefix("https://t.example/x"), None)).status == 202
