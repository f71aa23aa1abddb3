"""Nothing reaches a caller who may not see it."""

import asyncio
import json
import time
from itertools import product
from unittest import mock
from urllib.parse import quote

import openapi_spec_validator
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer

from tests.support.api import path_of
from tests.support.installation import ISOLATION_LEVELS, SECRET, signed
from tests.support.pictures import RED, swatch
from tests.support.processes import eventually
from thumbnailer.access.links import FOR_PAGES
from thumbnailer.access.tokens import InvalidToken, Tokens
from thumbnailer.database import DocumentPool
from thumbnailer.library.catalogue import Catalogue
from thumbnailer.library.migrate import Migrate
from thumbnailer.rendering import Rendering
from thumbnailer.services import open_services
from thumbnailer.settings import Settings
from thumbnailer.web import openapi
from thumbnailer.web.app import api_app
from thumbnailer.web.connections import Connections
from thumbnailer.web.monitoring import Monitoring

DESCRIPTION = openapi.description(openapi.OPERATIONS)
OPERATIONS = {
    (method.upper(), path): operation
    for path, item in DESCRIPTION["paths"].items()
    for method, operation in item.items()
}
# The status for: a stranger, a one-document link, a viewer, a manager who may view.
# No token and a bad one get 401 everywhere.
MATRIX = {
    ("GET", "/v1/documents/{id}/thumbnail"): (404, 401, 200, 200),
    ("GET", "/v1/thumbnail"): (401, 200, 401, 401),
    ("GET", "/v1/documents/{id}/pages"): (404, 401, 200, 200),
    ("GET", "/v1/documents/{id}/pages/{n}"): (404, 401, 200, 200),
    ("GET", "/v1/page"): (401, 401, 401, 401),
    ("GET", "/v1/documents/{id}"): (404, 401, 200, 200),
    ("POST", "/v1/lookup"): (200, 401, 200, 200),
    ("POST", "/v1/render"): (403, 401, 403, 200),
    ("GET", "/v1/documents"): (403, 401, 403, 200),
    ("POST", "/v1/documents"): (403, 401, 403, 202),
    ("DELETE", "/v1/documents/{id}/owner"): (403, 401, 403, 409),
    ("POST", "/v1/documents/{id}/retry"): (403, 401, 403, 202),
    ("PUT", "/v1/documents/{id}/grants/{subject}"): (403, 401, 403, 204),
    ("DELETE", "/v1/documents/{id}/grants/{subject}"): (403, 401, 403, 204),
    ("PATCH", "/v1/documents/{id}"): (403, 401, 403, 200),
    ("PUT", "/v1/documents/{id}"): (403, 401, 403, 202),
    ("DELETE", "/v1/documents/{id}"): (403, 401, 403, 204),
}
ADDING = "POST", "/v1/documents"
# Each is tried with every one of these queries.
VARIANTS = {
    "/v1/documents/{id}/thumbnail": ["", "size=512", "size=1024", "size=512&fallback=icon&wait=1"],
    "/v1/documents/{id}/pages": ["wait=30"],
    "/v1/documents/{id}/pages/{n}": [
        "wait=30",
        "size=256&format=png&wait=30",
        "format=text&wait=30",
    ],
    "/v1/documents": ["", "q=secret", "q=hidden&state=ready,queued"],
}
VARIANTS["/v1/thumbnail"] = VARIANTS["/v1/documents/{id}/thumbnail"]
# These show the link's own document or the posted file, whatever id is asked for.
TAKE_NO_ID = [("/v1/thumbnail", 200), ("/v1/render", 200)]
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
    [upload] = DESCRIPTION["paths"]["/v1/documents/{id}"]["put"]["requestBody"]["content"].values()
    assert upload["schema"]["format"] == "binary"
    settings = Settings(**library.settings)
    async with open_services(library.url, settings, Migrate.NEVER) as services:
        app = api_app(
            services,
            Rendering(settings),
            Tokens(settings, SECRET),
            Monitoring(services.jobs, None, None, None),
            Connections(),
        )
    routes = {(route.method, route.resource.canonical) for route in app.router.routes()}
    assert {route for route in routes if route[0] != "HEAD" and "/static/" not in route[1]} == set(
        OPERATIONS
    )
    assert set(MATRIX) == {
        route for route, operation in OPERATIONS.items() if operation.get("security") != []
    }


@pytest.fixture(params=["grants", "sql", "http"])
async def access(request, library):
    """The settings of each back end, all deciding by the grants."""

    async def viewable(asked):
        subject = (await asked.json())["subject"]
        rows = connection.execute("SELECT public.can_view(%s, NULL)", [subject])
        return web.json_response({"ids": [row["can_view"] for row in rows]})

    library.sql(RULES)
    connection = library.connect(autocommit=True)
    (application := web.Application()).router.add_post("/", viewable)
    async with LoopbackServer(application) as server:
        yield {"access": request.param} | {
            "sql": {"access_function": "public.can_view"},
            "http": {"access_url": server.make_url("/"), "access_token": "t"},
        }.get(request.param, {})
    connection.close()


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
async def test_every_route_against_every_caller(serve, library, access, isolation):
    library.set_isolation(isolation)
    api = await serve(**access, preview_sizes="512,1024", page_cache_bytes="64MiB", page_text=True)
    for id in "shared", "hidden", "hidden and waiting":
        library.submit(id, swatch(RED, (1200, 1200)), owner="author", name=f"secret {id}")
        await library.reaches(id, "ready")
        await api("GET", path_of(id, "/pages/1?wait=30"), library.token("author"))
    library.sql("SELECT thumbnailer.register('hidden and waiting', 'author', NULL, 'new')")
    library.sql(
        "SELECT thumbnailer.grant_view('shared', s) FROM unnest('{viewer,owner}'::text[]) s"
    )
    tags = library.value("""SELECT string_agg('"' || etag || '"', ', ') FROM (
        SELECT etag FROM thumbnailer.thumbnails UNION SELECT etag FROM thumbnailer.previews
        UNION ALL SELECT DISTINCT etag FROM thumbnailer.pages) t""")
    assert tags.count(",") == 3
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
        path = route.format(id=quote(id), subject="someone", n=1) + f"?{query}"
        body = {"name": "secret"} if method == "PATCH" else {"ids": [id]}
        data = json.dumps(body) if method in ("POST", "PUT", "PATCH") else None
        return await api(method, path, token, headers, data=data)

    async def check_hidden_looks_missing(method, route, caller_for):
        verbs = [method, "HEAD"] if method == "GET" else [method]
        for verb, condition in product(verbs, ["", "*", tags]):
            *hidden, missing = [
                await ask(verb, route, id, *caller_for(id), **{"If-None-Match": condition})
                for id in ("hidden", "hidden and waiting", "absent")
            ]
            for each in hidden:
                assert visible(each) == visible(missing), (verb, route, caller_for("hidden"))
                assert b"hidden" not in each.body and "ETag" not in each.headers

    # Links as someone would hold them who has lost their access since.
    sign = Tokens(Settings(), SECRET).links.signer("viewer")
    for variant in VARIANTS["/v1/thumbnail"]:
        await check_hidden_looks_missing(
            "GET", "/v1/thumbnail", lambda id, query=variant: (None, f"token={sign(id)}&{query}")
        )

    sign_pages = Tokens(Settings(), SECRET).links.signer("viewer", FOR_PAGES)
    for variant in "", "page=2", "size=256&wait=1":
        await check_hidden_looks_missing(
            "GET", "/v1/page", lambda id, query=variant: (None, f"token={sign_pages(id)}&{query}")
        )
    for route, status in ("/v1/page", 200), ("/v1/thumbnail", 401):
        assert (await api("GET", f"{route}?token={sign_pages('shared')}", None)).status == status
    asked_for = "SELECT count(*) FROM thumbnailer.page_requests WHERE subject <> 'author'"
    assert library.value(asked_for) == 0

    for (method, route), statuses in MATRIX.items():
        expectations = enumerate(zip(callers, (401, 401, *statuses), strict=True))
        variants = ["name=new"] if (method, route) == ADDING else VARIANTS.get(route, [""])
        for (index, ((token, query), status)), variant in product(expectations, variants):
            caller = token, f"{query}&{variant}"
            is_change = status in (202, 204, 409) or (method, status) == ("PATCH", 200)
            if not is_change and (route, status) not in TAKE_NO_ID:
                await check_hidden_looks_missing(method, route, lambda _, same=caller: same)
            response = await ask(method, route, "shared", *caller)
            is_idle = is_change and "grants" in route and access["access"] != "grants"
            expected = 409 if is_idle else status
            assert response.status == expected, (method, route, index)
            assert str(expected) in OPERATIONS[method, route]["responses"]
            assert response.headers["Cache-Control"] in ("no-store", "private, no-cache")
            if index < 3:
                assert b"secret" not in response.body and b"WEBP" not in response.body

    assert (await api("GET", path_of("hidden"), link.partition("=")[2])).status == 401
    for path in path_of("hidden", "/thumbnail"), "/v1/thumbnail":
        assert (await api("GET", f"{path}?token={library.token('author')}", None)).status == 401


async def test_requests_that_share_a_query_get_only_their_own_answers(library):
    library.sql("""
        SELECT thumbnailer.register(n::text, 'é"' || n, 'n', 'x') FROM generate_series(0, 6) n;
        INSERT INTO thumbnailer.thumbnails
          SELECT id, id, 1, 1, NULL, '', 1, now(), id::bytea FROM thumbnailer.documents""")
    cases = list(product(range(7), range(8), [None, 512], ["", '"3"']))
    async with DocumentPool(library.url, 2) as pool:
        catalogue = Catalogue(pool, None, uses_grants=True)
        with mock.patch.object(pool, "fetch", wraps=pool.fetch) as fetch:
            leaver, *others = [
                asyncio.create_task(catalogue.thumbnail(f'é"{subject}', str(id), size, known))
                for subject, id, size, known in [cases[0], *cases]
            ]
            await asyncio.sleep(0)  # each has asked
            leaver.cancel()
            answers = await asyncio.gather(*others)
    assert fetch.call_count < len(cases) / 10
    for (subject, id, _, known), answer in zip(cases, answers, strict=True):
        picture = None if known == f'"{id}"' else str(id).encode()
        assert (answer and (answer["etag"], answer["image"])) == (
            (str(id), picture) if subject == id else None
        )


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
    for secret in "eyJ", link.rpartition(".")[2], SECRET:
        assert secret not in api.service.output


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


def test_links_stay_the_same_for_a_while_and_then_expire(monkeypatch):
    tokens, now = Tokens(Settings(), SECRET), time.time()
    start, links = now // 3600 * 3600, []
    with monkeypatch.context() as patch:
        for moment in start, start + 3599, start - 7200:
            patch.setattr(time, "time", lambda moment=moment: moment)
            links.append(tokens.links.signer("viewer")("a"))
    assert links[0] == links[1]
    assert tokens.verify_link(links[0])[:2] == ("viewer", "a")
    with pytest.raises(InvalidToken):
        tokens.verify_link(links[2])


def test_no_part_of_a_link_can_be_changed():
    tokens = Tokens(Settings(), SECRET)
    own = tokens.links.signer("viewer")("a").split(".")
    others = Tokens(Settings(link_lifetime=86399), SECRET).links.signer("author")("b").split(".")
    forged = [".".join([*own[:place], others[place], *own[place + 1 :]]) for place in range(4)]
    foreign = Tokens(Settings(), "another secret").links.signer("viewer")("a")
    for token in *forged, foreign, ".".join(own[:3]), "", "...", "é.\udcff":
        with pytest.raises(InvalidToken):
            tokens.verify_link(token)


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
            ({"secret": secret}, "THUMBNAILER_SECRET")
            for secret in ("", "short", "a" * 64, "0123456789abcdef" * 2)
        ),
        ({"jwks_url": "https://issuer.example/keys"}, "THUMBNAILER_JWT_ISSUER"),
        ({"cors_origins": "*"}, "THUMBNAILER_CORS_ORIGINS"),
    ],
)
def test_unsafe_settings_are_refused(blank, settings, words):
    run = blank.run("serve", **settings)
    assert run.returncode == 2 and words in run.stderr
