"""An application may let someone see a document's thumbnail, and not read its pages."""

from tests.support.api import path_of
from tests.support.processes import eventually
from tests.worker.test_access import RULES
from tests.worker.test_http_access import application  # noqa: F401 - a fixture

ON = {"page_cache_bytes": "8MiB"}
BY_FUNCTION = {"access": "sql", "access_function": "public.can_view"}
WITH_ACTION = """
    CREATE TABLE IF NOT EXISTS readings (subject text, action text);
    CREATE FUNCTION public.can_view(subject text, ids text[], action text {}) RETURNS SETOF text
    LANGUAGE sql AS $$
      INSERT INTO readings VALUES (subject, action);
      SELECT unnest(ids) WHERE subject = 'owner' OR action = 'thumbnail' $$"""


async def statuses(api, library, subject):
    paths = "/thumbnail?wait=40", "", "/pages?wait=40", "/pages/1?wait=40"
    token = library.token(subject)
    return [(await api("GET", path_of("a", path), token)).status for path in paths]


async def check_lister_cannot_read(api, library):
    library.submit("a")
    assert await statuses(api, library, "owner") == [200] * 4
    assert await statuses(api, library, "lister") == [200, 200, 404, 404]


async def test_function_is_told_the_action(library, serve):
    library.sql(WITH_ACTION.format(""))
    await check_lister_cannot_read(await serve(**ON, **BY_FUNCTION), library)
    assert library.value(
        "SELECT count(*) FROM readings WHERE (subject, action) = ('lister', 'pages')"
    )


async def test_function_may_gain_and_lose_the_action_while_we_run(library, serve):
    library.sql(RULES), library.sql("INSERT INTO shares VALUES ('owner', 'a'), ('lister', 'a')")
    api = await serve(**ON, **BY_FUNCTION)
    library.submit("a")
    assert await statuses(api, library, "lister") == [200] * 4
    link = (await api("GET", path_of("a", "/pages"), library.token("lister"))).data["link"]
    for change in WITH_ACTION.format(""), WITH_ACTION.format("DEFAULT 'thumbnail'"):
        library.sql(change)
        assert (await api("GET", link)).status == 404
        library.sql("DROP FUNCTION public.can_view(text, text[], text)")
        assert (await api("GET", link)).status == 200


async def test_route_is_told_the_action(library, serve, application):  # noqa: F811
    application.allowed |= {("owner", "a"), ("lister", "a", "thumbnail")}
    await check_lister_cannot_read(await serve(**ON, **application.settings), library)


async def test_spicedb_has_a_permission_for_pages(library, serve, spicedb):
    spicedb.write("a", "owner"), spicedb.write("a", "lister", relation="lister")
    permissions = {"spicedb_permission": "list", "spicedb_pages_permission": "read"}
    await check_lister_cannot_read(await serve(**ON, **spicedb.settings | permissions), library)


async def test_worker_stores_no_page_for_someone_who_may_no_longer_read(library, serve):
    library.sql(RULES), library.sql("INSERT INTO shares VALUES ('lister', 'a')")
    api = await serve("--no-worker", **ON, **BY_FUNCTION)
    library.submit("a")
    assert (await api("GET", path_of("a", "/pages/1"), library.token("lister"))).status == 202
    library.sql(WITH_ACTION.format(""))
    await library.start("worker", **BY_FUNCTION)
    await eventually(lambda: not library.value("SELECT count(*) FROM thumbnailer.page_requests"))
    assert library.value("SELECT count(*) FROM thumbnailer.pages") == 0
