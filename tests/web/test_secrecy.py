"""Nothing reaches a caller who may not see it."""

import json
import time

import openapi_spec_validator
import pytest

from tests.support.api import path_of
from tests.support.installation import SECRET, signed
from tests.support.pictures import RED, swatch
from tests.support.processes import eventually
from thumbnailer.access.tokens import InvalidToken, Tokens
from thumbnailer.library.migrate import Migrate
from thumbnailer.services import open_services
from thumbnailer.settings import Settings
from thumbnailer.web import openapi
from thumbnailer.web.app import api_app
from thumbnailer.web.connections import Connections
from thumbnailer.web.monitoring import Monitoring

DESCRIPTION = openapi.description()
OPERATIONS = {
    (method.upper(), path): operation
    for path, item in DESCRIPTION["paths"].items()
    for method, operation in item.items()
}
# The status for: a stranger, a one-document link, a viewer, a manager who may view.
# No token and a bad one get 401 everywhere.
MATRIX = {
    ("GET", "/v1/documents/{id}/thumbnail"): (404, 200, 200, 200),
    ("GET", "/v1/documents/{id}"): (404, 401, 200, 200),
    ("POST", "/v1/lookup"): (200, 401, 200, 200),
    ("GET", "/v1/documents"): (403, 401, 403, 200),
    ("POST", "/v1/documents/{id}/retry"): (403, 401, 403, 202),
    ("PUT", "/v1/documents/{id}/grants/{subject}"): (403, 401, 403, 204),
    ("DELETE", "/v1/documents/{id}/grants/{subject}"): (403, 401, 403, 204),
    ("PUT", "/v1/documents/{id}"): (403, 401, 403, 202),
    ("DELETE", "/v1/documents/{id}"): (403, 401, 403, 204),
}
RULES = """CREATE FUNCTION public.can_view(text, text[]) RETURNS SETOF text LANGUAGE sql
    AS 'SELECT document_id FROM thumbnailer.grants WHERE subject = $1'"""


def visible(response):
    return (
        response.status,
        response.body,
        {k: v for k, v in response.headers.items() if k != "Date"},
    )


async def test_description_matches_the_routes(library):
    openapi_spec_validator.validate(DESCRIPTION)
    settings = Settings(**library.settings)
    async with open_services(library.url, settings, Migrate.NEVER) as services:
        app = api_app(
            services,
            Tokens(settings, SECRET),
            Monitoring(services.jobs, None, None, None),
            Connections(),
        )
    routes = {(route.method, route.resource.canonical) for route in app.router.routes()}
    assert {it for it in routes if it[0] != "HEAD" and "/static/" not in it[1]} == set(OPERATIONS)
    assert set(MATRIX) == {route for route, it in OPERATIONS.items() if it.get("security") != []}


@pytest.mark.parametrize("access", ["grants", "sql"])
async def test_every_route_against_every_caller(serve, library, access):
    library.sql(RULES)
    api = await serve(access=access, access_function="public.can_view" if access == "sql" else "")
    for id in "shared", "hidden":
        library.submit(id, swatch(RED), owner="author", name=f"secret {id}")
    library.sql(
        "SELECT thumbnailer.grant_view('shared', s) FROM unnest('{viewer,owner}'::text[]) s"
    )
    tag = (await library.settled("hidden"))["etag"]
    link = (
        (await api("GET", path_of("shared"), library.token("author")))
        .data["link"]
        .partition("?")[2]
    )
    callers = [
        (None, ""),
        (signed("not the secret, but just as long as one"), ""),
        (library.token("stranger"), ""),
        (None, link),
        (library.token("viewer"), ""),
        (library.token(manage=True), ""),
    ]

    async def ask(method, route, id, token, query, **headers):
        path = route.format(id=id, subject="someone") + f"?{query}"
        body = json.dumps({"ids": [id]}) if method in ("POST", "PUT") else None
        return await api(method, path, token, headers, data=body)

    for (method, route), statuses in MATRIX.items():
        for index, (caller, status) in enumerate(zip(callers, (401, 401, *statuses), strict=True)):
            is_change = status in (202, 204)
            for verb in [] if is_change else [method, "HEAD"] if method == "GET" else [method]:
                for condition in "", "*", f'"{tag}"':
                    hidden, missing = [
                        await ask(verb, route, id, *caller, **{"If-None-Match": condition})
                        for id in ("hidden", "absent")
                    ]
                    assert visible(hidden) == visible(missing), (verb, route, index)
                    assert b"hidden" not in hidden.body and "ETag" not in hidden.headers
            response = await ask(method, route, "shared", *caller)
            expected = 409 if is_change and "grants" in route and access == "sql" else status
            assert response.status == expected, (method, route, index)
            assert str(expected) in OPERATIONS[method, route]["responses"]
            assert response.headers["Cache-Control"] in ("no-store", "private, no-cache")
            if index < 3:
                assert b"secret" not in response.body and b"WEBP" not in response.body

    assert (await api("GET", path_of("hidden"), link.partition("=")[2])).status == 401
    assert (
        await api("GET", path_of("hidden", f"/thumbnail?token={library.token('author')}"), None)
    ).status == 401


async def test_tokens_never_reach_the_log(serve, library):
    api = await serve(log_level="debug")
    library.submit("a")
    link = (await api("GET", path_of("a"))).data["link"]
    assert (await api("GET", link + "&wait=60", None)).status == 200
    reader, writer = await api.connect()
    writer.write(f"GET {link}\x01 HTTP/9 and nonsense\r\n\r\n".encode())
    assert b"400" in await reader.readline()
    writer.close()
    await api.service.stop()
    assert "eyJ" not in api.service.output and SECRET not in api.service.output


@pytest.mark.parametrize(
    "token",
    [
        signed(None, "none"),
        signed(SECRET * 2, "HS512"),
        signed(exp=1),
        signed(exp=None),
        signed(exp=float("inf")),
        signed(nbf=2**40),
        signed(sub=None),
        signed(sub="\0"),
        signed(aud="another service"),
        "a.b.c",
        "\udcff",
    ],
    ids=range(11),
)
async def test_bad_tokens(token):
    with pytest.raises(InvalidToken):
        await Tokens(Settings(), SECRET).verify(token)


async def test_links_stay_the_same_for_a_while_and_then_expire(monkeypatch):
    tokens, now = Tokens(Settings(), SECRET), time.time()
    start, links = now // 3600 * 3600, []
    with monkeypatch.context() as patch:
        for moment in start, start + 3599, start - 7200:
            patch.setattr(time, "time", lambda moment=moment: moment)
            links.append(tokens.link("viewer", "a"))
    assert links[0] == links[1]
    caller = await tokens.verify(links[0], is_link=True)
    assert (caller.subject, caller.only_document, caller.may_manage) == ("viewer", "a", False)
    with pytest.raises(InvalidToken):
        await tokens.verify(links[2], is_link=True)


async def test_remembered_token_still_expires():
    tokens, expiry = Tokens(Settings(), SECRET), int(time.time()) + 2
    token = signed(exp=expiry, scope="read manage")
    assert (await tokens.verify(token)).may_manage
    await eventually(lambda: time.time() > expiry)
    with pytest.raises(InvalidToken):
        await tokens.verify(token)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        *(
            ({"secret": it}, "THUMBNAILER_SECRET")
            for it in ("", "short", "a" * 64, "0123456789abcdef" * 2)
        ),
        ({"jwks_url": "https://issuer.example/keys"}, "THUMBNAILER_JWT_ISSUER"),
        ({"cors_origins": "*"}, "THUMBNAILER_CORS_ORIGINS"),
    ],
)
def test_unsafe_settings_are_refused(blank, settings, words):
    run = blank.run("serve", **settings)
    assert run.returncode == 2 and words in run.stderr
