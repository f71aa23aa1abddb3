"""Documents that belong to a tenant, and the commands that work on one tenant."""

import json

import psycopg
import pytest

from tests.support.api import path_of
from tests.support.pictures import RED, swatch
from tests.worker.test_access import RULES

SUBMIT = "SELECT thumbnailer.submit(%s, %s, 'a.txt', %s, tenant => %s)"
QUEUED = "SELECT array_agg(id::text ORDER BY id) FROM thumbnailer.status WHERE state = 'queued'"


async def test_document_with_no_owner_is_rendered_and_served_by_access(library, serve):
    library.sql(RULES), library.sql("INSERT INTO shares VALUES ('member', 'a')")
    api = await serve(access="sql", access_function="public.can_view")
    library.sql(SUBMIT, "a", None, b"Words", "acme")
    status = await library.settled("a")
    assert (status["state"], status["owner"], status["tenant"]) == ("ready", None, "acme")
    assert not library.value(SUBMIT, "a", None, b"Words", None)
    for subject, code in ("member", 200), ("acme", 404):
        assert (await api("GET", path_of("a", "/thumbnail"), library.token(subject))).status == code
    assert api.service.events("published")[0]["tenant"] == "acme"
    assert (await api("GET", "/readyz")).status == 200


@pytest.mark.parametrize(
    "call",
    ["submit('new', NULL, 'n', 'x')", "submit('a', NULL, 'a.txt', 'Some words')", "disown('a')"],
)
def test_document_needs_an_owner_or_a_tenant(library, call):
    library.submit("a")
    with pytest.raises(psycopg.errors.CheckViolation, match="no owner must have a tenant"):
        library.sql(f"SELECT thumbnailer.{call}")
    assert library.status("a")["owner"] == "owner"


@pytest.mark.parametrize("way", ["disown", "submit", "HTTP"])
async def test_owner_can_be_taken_off(library, serve, way):
    api = await serve(retry_limit=0)
    library.sql(SUBMIT, "a", "owner", b"Words", "acme")
    library.sql(f"{SUBMIT}, thumbnailer.revoke_view('b', 'owner')", "b", "owner", b"Words", "acme")
    rendered, refused = await library.settled("a"), await library.settled("b")
    assert refused["error_code"] == "forbidden"
    for id in "ab":
        if way == "HTTP":
            assert (await api("DELETE", path_of(id, "/owner"))).status == 204
        elif way == "disown":
            assert library.value("SELECT thumbnailer.disown(%s)", id)
        else:
            assert library.value(SUBMIT, id, None, b"Words", None)
    now = library.status("a")
    assert (now["owner"], now["rendered_at"]) == (None, rendered["rendered_at"])
    assert (await api("GET", path_of("a"))).status == 404
    await library.reaches("b", "ready")


async def test_owner_stays_if_there_is_no_tenant_or_none_is_named(library, serve):
    api = await serve("--no-worker")
    library.submit("a")
    assert (await api("DELETE", path_of("a", "/owner"))).data["code"] == "no_tenant"
    library.sql("SELECT thumbnailer.update('a', 'b.txt', NULL, 'acme')")
    assert library.status("a")["owner"] == "owner"


async def test_status_retry_and_remove_keep_to_their_tenant(library):
    worker = await library.start("worker")
    for tenant in "acme", "other":
        for kind, content in ("png", swatch(RED)), ("pdf", b"%PDF-"), ("text", b"Words"):
            library.sql(SUBMIT, id := f"{tenant} {kind}", "owner", content, tenant)
            await library.settled(id)
    await worker.stop()

    def run(command, *options):
        return library.run(command, "--tenant", "acme", *options).stdout

    assert run("retry", "--all", "--dry-run").startswith("1 would be queued")
    assert run("retry", "--all", "--format", "png") == "0 queued.\n"
    assert library.value(QUEUED) is None
    assert json.loads(run("status", "--failed", "--json"))["id"] == "acme pdf"
    assert run("retry", "--format", "png") == "1 queued.\n"
    assert library.run("retry", "--format", "text").stdout == "2 queued.\n"
    assert library.value(QUEUED) == ["acme png", "acme text", "other text"]
    report = json.loads(run("status", "--json"))
    assert (report["documents"]["queued"], report["documents"]["failed"]) == (2, 1)
    assert report["queue"]["waiting"] == 2 and "Its jobs: 2 waiting" in run("status")
    for wrong in ["retry"], ["retry", "--format", "word"], ["remove", "--owner", "owner"]:
        assert library.run(*wrong, "--tenant", "acme").returncode == 2

    assert run("remove") == "3 removed.\n"
    assert library.value("SELECT array_agg(DISTINCT tenant) FROM thumbnailer.status") == ["other"]
    assert [library.value("SELECT thumbnailer.remove_tenant('other', 2)") for _ in "abc"] == [
        2,
        1,
        0,
    ]


def test_import_may_give_a_tenant_alone_and_leave_the_files_waiting(library, tmp_path):
    (tmp_path / "a.txt").write_text("Words")

    def run(*options):
        return library.run("import", ".", *options, source_store=tmp_path, backfill=False)

    assert run().returncode == 2
    assert "1 registered" in run("--tenant", "acme").stdout
    assert "1 unchanged" in run("--owner", "someone").stdout
    status = library.status("a.txt")
    assert (status["state"], status["owner"], library.jobs()) == ("pending", None, [])


async def test_explain_renders_a_stored_document_and_changes_nothing(library):
    worker = await library.start("worker")
    library.submit("bad", swatch(RED)[:60]), library.submit("good", swatch(RED))
    await library.settled("bad"), await library.settled("good"), await worker.stop()
    cause = worker.events("render failed")[0]["cause"]
    assert cause and json.loads(library.run("status", "bad", "--json").stdout)["cause"] == cause
    library.sql("SELECT thumbnailer.revoke_view('good', 'owner')")
    before = library.sql("TABLE thumbnailer.status")

    bad, good = library.run("explain", "bad"), library.run("explain", "good")
    assert (
        bad.returncode == 1 and "result         corrupt" in bad.stdout and "identify" in bad.stdout
    )
    assert good.returncode == 0 and "64x64" in good.stdout and "owner may not view" in good.stdout
    assert "no_such_page" in library.run("explain", "good", "--page", "2").stdout
    assert library.run("explain", "absent").returncode == 1
    assert library.sql("TABLE thumbnailer.status") == before
