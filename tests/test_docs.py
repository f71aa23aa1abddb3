"""Runs the examples in the docs, as they are written."""

import os
import re
import shutil
import subprocess
import sys

from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer

from fixtures import SAMPLES
from tests.support.browser import shows_pictures, visitor
from tests.support.examples import example, examples, grid_page
from tests.support.pgboss import pg_boss
from tests.support.pictures import opened
from tests.support.processes import NODE, ROOT


async def test_integration(library, tmp_path):
    async def application_page(_):
        text = grid_page(api.url, library.token("user-1"), ids)
        return web.Response(text=text, content_type="text/html")

    (application := web.Application()).router.add_get("/", application_page)
    shutil.copy(SAMPLES / "report.pdf", tmp_path)
    (tmp_path / "node_modules").symlink_to(ROOT / "tests/node/node_modules")
    library.sql("CREATE TABLE uploads (id text)")
    async with LoopbackServer(application) as site, visitor() as page:
        api = await library.start("serve", cors_origins=str(site.make_url("")))
        variables = os.environ | {
            "API": api.url,
            "DATABASE_URL": library.url,
            "TOKEN": library.token("user-1", manage=True),
        }
        for language, command in [
            ("sh", ["sh", "-ec"]),
            ("python", [sys.executable, "-c"]),
            ("js", [NODE, "--input-type=module", "-e"]),
        ]:
            for code in examples("integration.md", language):
                subprocess.run([*command, code], cwd=tmp_path, env=variables, check=True)
        assert opened((tmp_path / "thumbnail.webp").read_bytes()).size == (181, 256)

        library.submit("failed", b"%PDF-", owner="user-1"), library.submit("hidden")
        ids = ["report-1", "report-2", "report-3", "report-4", "failed", "hidden"]
        await page.goto(str(site.make_url("/")))
        await shows_pictures(page, 5)
    assert [library.status(id)["state"] for id in ids[:4]] == ["ready"] * 4


def test_python_api(tmp_path):
    blocking, with_asyncio = examples("rendering.md", "python")
    subprocess.run(
        [sys.executable, "-c", blocking, SAMPLES / "report.pdf"], cwd=tmp_path, check=True
    )
    assert opened((tmp_path / "thumbnail.webp").read_bytes()).size == (181, 256)
    command = [
        sys.executable,
        "-c",
        with_asyncio,
        SAMPLES / "plan.pptx",
        "absent",
    ]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert lines[0] == "pptx 128 72" and lines[1].startswith("source_missing ")


def test_readmes_library_example(tmp_path):
    shutil.copy(SAMPLES / "handbook.docx", tmp_path / "report.docx")
    code = example("../README.md", "python") + "print(webp[8:12])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"b'WEBP'\n"


def test_consumer_on_its_own(blank):
    with pg_boss("pg-boss", blank.url) as boss:
        boss("createQueue", "emails")
        job = boss("send", "emails", {"to": "a reader"})
        code = example("../consumer/README.md", "python")
        variables = os.environ | {"DATABASE_URL": blank.url}
        assert (
            subprocess.check_output([sys.executable, "-c", code], env=variables) == b"To a reader\n"
        )
        assert boss("getJobById", "emails", job)["state"] == "completed"


def test_granting_a_role(library):
    role, _ = library.new_role()
    library.sql(example("sql.md", "sql").replace("TO app", f"TO {role}"))
    with library.connect() as application:
        application.execute(f"SET ROLE {role}; SELECT thumbnailer.submit('a', 'o', 'n', 'x')")
        assert application.execute("TABLE thumbnailer.status").fetchone()["state"] == "queued"


async def test_restoring_a_backup_without_its_queue(library):
    library.submit("a")
    dump = library.dump("-n", "thumbnailer").stdout
    library.sql("DROP SCHEMA thumbnailer, pgboss CASCADE")
    library.restore(dump)
    await library.start("worker")
    assert (await library.settled("a"))["error_code"] == "lost"
    assert library.run("retry", "--code", "lost").returncode == 0
    await library.reaches("a", "ready")


def test_links_between_pages():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (target := page.parent / path if path else page).exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {path}#{anchor}"


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_dependency_has_its_licence_listed():
    locked = re.findall(r"(?m)^([\w.-]+)\S*==", (ROOT / "requirements.lock").read_text())
    listed = re.findall(r"[\w-]+", (ROOT / "docs/licences.md").read_text())
    assert locked and not set(locked) - set(listed)
