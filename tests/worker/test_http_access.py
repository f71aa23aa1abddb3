"""Permissions that an application's route decides."""

import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer

from tests.support.api import path_of
from tests.support.examples import defined_by, example
from tests.support.processes import eventually
from thumbnailer.access.http import HttpAccess
from thumbnailer.errors import ConfigurationError, Unavailable

TOKEN = "a-token-for-tests"


@pytest.fixture
async def application(monkeypatch):
    """The docs' route, which a test may replace by setting `misbehave`."""
    monkeypatch.setenv("THUMBNAILER_ACCESS_TOKEN", TOKEN)
    application = SimpleNamespace(allowed=set(), requests=[], misbehave=None)
    route = defined_by(example("access.md", "python"))
    route["may"] = lambda subject, action, id: (
        {(subject, id), (subject, id, action)} & application.allowed
    )

    async def answer(request):
        application.requests.append((request.path, await request.json(), dict(request.cookies)))
        return await (application.misbehave or route["viewable"])(request)

    (app := web.Application()).router.add_post("/{path}", answer)
    async with LoopbackServer(app, handler_cancellation=True) as server:
        application.url = f"http://localhost:{server.port}/viewable"
        application.settings = {"access": "http", "access_url": application.url}
        yield application


def answering(**response):
    async def answer(_):
        return web.Response(**response)

    return answer


async def hanging_in_the_body(request):
    await (response := web.StreamResponse()).prepare(request)
    await response.write(b'{"ids": ["a"]}')
    await asyncio.Event().wait()


async def hanging_up(request):
    request.transport.abort()
    return web.Response()


async def test_application_decides_for_the_api_and_the_worker(application, serve, library):
    application.allowed |= {("owner", "a/é"), ("owner", "later")}
    api = await serve(**application.settings, retry_limit=0)
    library.submit("a/é"), library.submit("b")
    assert (await library.settled("a/é"))["state"] == "ready"
    assert (await library.settled("b"))["error_code"] == "forbidden"
    ids = ["a/é", *map(str, range(198)), "b"]
    application.requests.clear()
    found = await api("POST", "/v1/lookup", json={"ids": ids})
    assert [each["id"] for each in found.data["documents"]] == ["a/é"]
    assert [each[1] for each in application.requests] == [
        {"subject": "owner", "ids": ids, "action": "thumbnail"}
    ]

    link = found.data["documents"][0]["link"]
    assert (await api("GET", link, None)).status == 200
    application.misbehave = answering(status=500)
    library.submit("later")
    assert [(await api("GET", path)).status for path in (link, path_of("absent"))] == [503, 503]
    await api.reports(access="HTTP 500")
    await eventually(lambda: api.service.events("claiming paused"))
    application.misbehave = None
    assert (await library.settled("later"))["state"] == "ready"
    application.allowed.clear()
    assert (await api("GET", link, None, {"If-None-Match": "*"})).status == 404
    assert TOKEN not in api.service.output


@pytest.mark.parametrize(
    ("misbehave", "words"),
    [
        (answering(status=307, headers={"Location": "/elsewhere"}), "HTTP 307"),
        (answering(status=403, text='{"ids": ["a"]}'), "HTTP 403"),
        (answering(status=206, text='{"ids": ["a"]}'), "HTTP 206"),
        *(
            (answering(text=body), "with no")
            for body in ("", "<html>", '["a"]', '{"ids": "a"}', "{}")
        ),
        (answering(text='{"ids": ["a"]}' + " " * 2**22), "length"),
        (hanging_in_the_body, "no answer in"),
        (hanging_up, "does not answer"),
    ],
)
async def test_anything_but_a_clear_answer_allows_nothing(application, misbehave, words):
    application.misbehave = misbehave
    access = HttpAccess(application.url, TOKEN, 0.2 if misbehave is hanging_in_the_body else 30)
    with pytest.raises(Unavailable, match=words):
        await access.viewable("owner", ["a"], "thumbnail")
    await access.close()
    assert {each[0] for each in application.requests} <= {"/viewable"}


async def test_only_what_was_asked_counts_and_no_cookie_is_kept(application):
    application.misbehave = answering(
        text='{"ids": ["a", 7, "other"]}', headers={"Set-Cookie": "s=1"}
    )
    access = HttpAccess(application.url, TOKEN, 30)
    for subject in "first", "second":
        assert await access.viewable(subject, ["a", "b", "7"], "thumbnail") == {"a", "7"}
    await access.close()
    assert [each[2] for each in application.requests] == [{}, {}]


async def test_dropped_connection_is_tried_once_more(application):
    async def only_once(request):
        application.misbehave = None
        return await hanging_up(request)

    application.allowed, application.misbehave = {("owner", "a")}, only_once
    access = HttpAccess(application.url, TOKEN, 30)
    assert await access.viewable("owner", ["a"], "thumbnail") == {"a"}
    await access.close()


async def test_wrong_token_is_a_mistake_and_not_an_outage(application):
    access = HttpAccess(application.url, "wrong", 30)
    with pytest.raises(ConfigurationError, match=r"HTTP 401.*ACCESS_TOKEN"):
        await access.check()
    await access.close()


@pytest.mark.parametrize("count", [1, 20])
async def test_route_whose_database_is_down_is_an_outage(application, serve, library, count):
    async def answering_only_the_empty_question(request):
        ids = (await request.json())["ids"]
        return web.json_response({"ids": []}, status=500 if ids else 200)

    ids = [f"d{number}" for number in range(count)]
    application.allowed = {("owner", id) for id in ids}
    application.misbehave = answering_only_the_empty_question
    api = await serve(**application.settings, retry_limit=0)
    for id in ids:
        library.submit(id)
    await eventually(lambda: api.service.events("claiming paused"))
    await api.reports(access="HTTP 500")
    await eventually(lambda: all(job["state"] != "active" for job in library.jobs()))
    application.misbehave = None
    assert {(await library.settled(id))["state"] for id in ids} == {"ready"}


@pytest.mark.parametrize("route", ["", "/thumbnail"])
@pytest.mark.parametrize("viewer_is", ["revoked", "let in"])
async def test_slow_answer_leaks_nothing(application, serve, library, route, viewer_is):
    """Meanwhile the viewer is revoked before a replacement, or is let in after a redaction."""

    def store(secret_or_public):
        library.submit("a", secret_or_public.encode())
        library.sql(
            "INSERT INTO thumbnailer.thumbnails VALUES ('a', 'tag', 1, 1, NULL, %s, 1, now(), %s)",
            *(secret_or_public, secret_or_public.encode()),
        )

    async def allowing_while_it_changes(_):
        application.misbehave = None
        store("secret" if viewer_is == "revoked" else "public")
        application.allowed = set() if viewer_is == "revoked" else {("viewer", "a")}
        return web.json_response({"ids": ["a"]})

    store("public" if viewer_is == "revoked" else "secret")
    api = await serve("--no-worker", **application.settings)
    application.misbehave = allowing_while_it_changes
    response = await api("GET", path_of("a", route), library.token("viewer"))
    assert response.status == (404 if viewer_is == "revoked" else 200)
    assert b"secret" not in response.body
