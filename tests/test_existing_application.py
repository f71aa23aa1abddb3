"""Integrates a stand-in application by docs/existing-application.md, and by nothing else."""

import os
import socket
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import psycopg
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer
from playwright.async_api import expect
from psycopg_pool import AsyncConnectionPool
from yarl import URL

from fixtures import SAMPLES
from tests.support.api import path_of
from tests.support.browser import shows_pictures, visitor
from tests.support.examples import defined_by, example, examples, grid_page
from tests.support.installation import SECRET, signed
from tests.support.nginx import nginx
from tests.support.pictures import RED, colour_at, is_near, swatch
from tests.support.processes import COMMAND, NODE, ROOT, environment, eventually
from tests.support.s3 import temporary_bucket

PAGE = "existing-application.md"
TABLES, OUR_ROLE, ACCESS, THEIR_GRANTS, TRIGGER, BACKFILL = examples(PAGE, "sql")
MAKING_A_TOKEN, OWN_ENDPOINT = examples(PAGE, "python")
NODE_SITE = """
    import express from "express";
    import pg from "pg";
    const app = express().use((request, _, next) => {
      request.userId = request.headers.cookie.split("=")[1];
      next();
    });
    app.get("/token", async (request, response) => response.send(await tokenFor(request.userId)));
    addThumbnailRoute(app, new pg.Pool({ connectionString: process.argv[1] }));
    const server = app.listen(0, "127.0.0.1", () => console.log(server.address().port));"""
STATES = (
    """[...document.querySelectorAll("#grid [state]")].map((each) => each.getAttribute("state"))"""
)


def locations(service):
    return example(PAGE, "nginx").replace("http://127.0.0.1:8080", service.url)


class Shop:
    """The application's side: its own role, tables and bucket."""

    def __init__(self, url, bucket):
        self.url = url
        self._bucket = bucket

    def sql(self, query, *parameters):
        with psycopg.connect(self.url) as connection:
            connection.execute(query, parameters or None)

    def add_user(self, tenant):
        user = SimpleNamespace(id=str(uuid.uuid4()), tenant=tenant)
        self.sql("INSERT INTO app.users VALUES (%s, %s)", user.id, tenant)
        return user

    def put(self, content):
        self._bucket.put(key := str(uuid.uuid4()), content)
        return key

    def upload(self, user, name, content=None):
        id, key = str(uuid.uuid4()), self.put(content or (SAMPLES / name).read_bytes())
        self.sql(
            "INSERT INTO app.files VALUES (%s, %s, %s, %s, %s)", id, user.tenant, user.id, name, key
        )
        return id

    def site(self, pool):
        @web.middleware
        async def session(request, handler):
            request["user_id"] = request.cookies["user"]
            return await handler(request)

        async def home(request):
            token = defined_by(MAKING_A_TOKEN)["token_for"](request["user_id"])
            page = grid_page("/thumbnails", token, request.query.getall("id"))
            return web.Response(text=page, content_type="text/html")

        site = web.Application(middlewares=[session])
        site["pool"] = pool
        site.router.add_get("/", home)
        site.router.add_get("/files/{id}/thumbnail", defined_by(OWN_ENDPOINT)["thumbnail"])
        return LoopbackServer(site)

    @contextmanager
    def node_site(self):
        """Yield its address."""
        code = "\n".join([*examples(PAGE, "js"), NODE_SITE])
        command = [NODE, "--input-type=module", "-e", code, self.url]
        with subprocess.Popen(command, cwd=ROOT / "tests/node", stdout=subprocess.PIPE) as node:
            try:
                yield f"http://127.0.0.1:{int(node.stdout.readline())}"
            finally:
                node.kill()


@pytest.fixture
def shop(blank, monkeypatch):
    """As it is before Thumbnailer, in a database that gives other roles nothing."""
    blank.sql(f"""REVOKE ALL ON DATABASE {blank.name} FROM PUBLIC; DROP SCHEMA public;
        CREATE ROLE app LOGIN; GRANT CONNECT ON DATABASE {blank.name} TO app;
        CREATE SCHEMA app AUTHORIZATION app""")
    monkeypatch.setenv("THUMBNAILER_SECRET", SECRET)
    with temporary_bucket() as bucket:
        for name, value in bucket.environment.items():
            monkeypatch.setenv(name, value)
        shop = Shop(blank.url.replace("//postgres@", "//app@"), bucket)
        shop.store = f"s3://{bucket.name}"
        shop.sql(TABLES)
        yield shop


def integrate(installation, shop):
    """Steps 1 to 5. Only what names this machine's database, bucket and ports is replaced."""
    installation.sql(OUR_ROLE.replace("DATABASE shop", f"DATABASE {installation.name}"))
    shop.sql(ACCESS)
    written = example(PAGE, "ini").replace("s3://uploads", shop.store).replace("9090", "0")
    pairs = (line.removeprefix("THUMBNAILER_").split("=") for line in written.splitlines())
    our_url = installation.url.replace("//postgres@", "//thumbnailer@")
    installation.settings = {name.lower(): value for name, value in pairs}
    installation.settings |= {"database_url": our_url, "port": 0}
    path = {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    variables = environment(**installation.settings) | path
    checked = subprocess.check_output(["sh", "-ec", example(PAGE, "sh")], env=variables, text=True)
    for words in "database: up to date", "can be listed and read", "the sql back end answers":
        assert words in checked
    with psycopg.connect(our_url, autocommit=True) as ours:
        ours.execute(THEIR_GRANTS)
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            ours.execute("TABLE app.files")
    shop.sql(TRIGGER), shop.sql(BACKFILL)
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        shop.sql("TABLE thumbnailer.status")


@pytest.mark.filterwarnings("ignore::aiohttp.web.NotAppKeyWarning")
async def test_application_gets_a_grid_behind_nginx(blank, shop, client):
    tenants = [str(uuid.uuid4()) for _ in range(3)]
    author, colleague, outsider, third = map(shop.add_user, [tenants[0], *tenants])
    report = shop.upload(author, "report.pdf")
    nobody = SimpleNamespace(id=None, tenant=author.tenant)
    unseen = shop.upload(nobody, "unseen.png", swatch(RED))
    integrate(blank, shop)
    ownerless = shop.upload(nobody, "ownerless.png", swatch(RED))
    plan = shop.upload(author, "plan.pptx")
    broken = shop.upload(colleague, "<b>broken</b>.pdf", b"%PDF-")
    foreign = [shop.upload(user, "theirs.png", swatch(RED)) for user in (outsider, third)]
    ids = [report, "no uuid", plan, *foreign, report.upper(), "'; --", broken]

    api = await blank.start("serve", "--no-worker")
    async with (
        AsyncConnectionPool(shop.url, min_size=1, open=False) as pool,
        shop.site(pool) as site,
        nginx(f"{locations(api)} location / {{ proxy_pass {site.make_url('/')}; }}") as front,
        visitor(device_scale_factor=2) as page,
    ):

        async def get(path, user=colleague, **headers):
            url = URL(front).join(URL(path))
            async with client.get(url, headers=headers, cookies={"user": user.id}) as response:
                response.body = await response.read()
                return response

        async def has_states(*states):
            async def has_them():
                shown = await page.evaluate(STATES)
                return [shown.pop(index) for index in (7, 2, 0)] == [*reversed(states)] and set(
                    shown
                ) == {"missing"}

            await expect(page.locator("#grid [state]")).to_have_count(len(ids))
            await eventually(has_them)

        # A backlog: there is no worker yet.
        cookies = {"user": colleague.id, "one": "x" * 4000, "two": "x" * 4000, "three": "x" * 900}
        await page.context.add_cookies(
            [
                {"name": name, "value": value, "url": f"{front}/thumbnails/"}
                for name, value in cookies.items()
            ]
        )
        await page.context.add_cookies([{"name": "user", "value": colleague.id, "url": front}])
        await page.goto(f"{front}/?" + "&".join(f"id={quote(id)}" for id in ids))
        await has_states("waiting", "waiting", "waiting")
        await expect(page.get_by_alt_text("<b>broken</b>.pdf")).to_be_visible()

        await blank.start("worker")
        await has_states("ready", "ready", "failed")
        await shows_pictures(page, 3)
        links = await page.locator("#grid img").evaluate_all(
            "(all) => all.map((it) => it.currentSrc)"
        )
        assert all(each.startswith(f"{front}/thumbnails/") for each in links)
        pictures = [(await get(each)).body for each in links]
        assert (await get("/thumbnails/metrics")).status == 404
        await blank.reaches(ownerless, "ready")
        assert blank.status(unseen)["state"] == "pending"

        async def look_at(name):
            await page.keyboard.press("Escape")
            await page.get_by_role("button", name=name).click()
            return page.locator("#look")

        await expect((await look_at("report.pdf")).get_by_text("may not view")).to_be_visible()
        await expect((await look_at("broken")).get_by_text("damaged").first).to_be_visible()
        shop.sql("INSERT INTO app.shares VALUES (%s, %s)", report, colleague.id)
        await expect((await look_at("report.pdf")).locator(".place")).to_have_text("1 of 3")

        with shop.node_site() as node:
            for origin in front, node:
                thumbnail = f"{origin}/files/{report}/thumbnail"
                own = await get(thumbnail)
                known = {"If-None-Match": own.headers["ETag"]}
                assert own.body == pictures[0]
                assert own.headers["Cache-Control"] == "private, no-cache"
                assert (await get(thumbnail, **known)).status == 304
                assert (await get(thumbnail, outsider, **known)).status == 404
                assert (await get(f"{origin}/files/no uuid/thumbnail")).status == 404
            bearer = f"Bearer {(await get(f'{node}/token')).body.decode()}"
            assert (await get(f"/thumbnails{path_of(report)}", Authorization=bearer)).status == 200

        assert {blank.status(id)["tenant"] for id in (report, plan, broken)} == {author.tenant}
        drawn = blank.status(plan)
        shop.sql(
            "UPDATE app.files SET name = 'Q3.pptx', owner_id = %s WHERE id = %s", colleague.id, plan
        )
        now = blank.status(plan)
        assert (now["name"], now["owner"], now["state"]) == ("Q3.pptx", colleague.id, "ready")
        assert now["rendered_at"] == drawn["rendered_at"]

        # The author leaves, and the report stays. It then gets a new version, and is thrown away.
        shop.sql("DELETE FROM app.users WHERE id = %s", author.id)
        assert blank.status(report)["owner"] is None
        assert [(await get(each)).status for each in links] == [200] * 3
        change = "UPDATE app.files SET {} = %s WHERE id = %s"
        shop.sql(change.format("object_key"), shop.put(swatch(RED)), report)
        await blank.reaches(report, "ready")
        assert is_near(colour_at((await get(links[0])).body), RED, 6)
        for time, status in ("now", 404), (None, 200):
            shop.sql(change.format("trashed_at"), time, report)
            assert (await get(links[0])).status == status
        shop.sql("DELETE FROM app.files WHERE id = %s", report)
        assert blank.status(report) is None
        shop.sql("UPDATE app.users SET tenant_id = %s WHERE id = %s", third.tenant, colleague.id)
        assert [(await get(each)).status for each in links] == [404] * 3


async def test_id_with_slashes_behind_nginx(library, client):
    id = "2024//../Q3 100%25 é?#/report.png"
    api = await library.start("serve", public_url="/thumbnails/", operations_port=0)
    headers = {"Authorization": f"Bearer {signed(groups=['x' * 36] * 200)}"}
    plain = f"location /plain/ {{ proxy_pass {api.url}/; }}"
    plain += r"location ~ \.png$ { return 410; }"
    async with nginx(locations(api) + plain) as front:
        address = URL(f"{front}/thumbnails{path_of(id)}", encoded=True)
        assert (await client.put(address, data=swatch(RED), headers=headers)).status == 202
        await library.reaches(id, "ready")
        link = (await (await client.get(address, headers=headers)).json())["thumbnail"]["url"]
        for each in link, link.replace("/thumbnails/", "/plain/"):
            assert await (await client.get(front + each)).read() == library.thumbnail(id)
        assert (await client.delete(address, headers=headers)).status == 204
    assert library.status(id) is None


async def test_nginx_logs_no_link_while_we_are_down(client, capfd):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = SimpleNamespace(url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        plain = f"error_log stderr; location /plain/ {{ proxy_pass {down.url}/; }}"
        async with nginx(locations(down) + plain) as front:
            for place in "thumbnails", "plain":
                response = await client.get(f"{front}/{place}/v1/thumbnail?token=of-{place}")
                assert response.status == 502
    logged = capfd.readouterr().err
    assert "of-plain" in logged and "of-thumbnails" not in logged
