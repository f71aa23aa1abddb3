"""What an operator sees: `status`, `retry --failed`, `doctor`, the version and the ports."""

import json
import tomllib
from functools import partial

import pytest

from tests.support.pgboss import construction_plan
from tests.support.processes import ROOT, thumbnailer
from tests.support.s3 import temporary_bucket
from thumbnailer.cli import dependencies, doctor
from thumbnailer.errors import ErrorCode
from thumbnailer.settings import Settings

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
QUEUED = "SELECT array_agg(id::text) FROM thumbnailer.status WHERE state = 'queued'"


def fail(library, id, code, owner="owner", name="a.txt"):
    library.submit(id, owner=owner, name=name)
    library.sql("SELECT thumbnailer._fail(%s, %s, 'The reason.')", id, code)


@pytest.fixture
def run_doctor(blank, capsys):
    """Runs `doctor` but for the engines, and returns the lines that fail."""

    async def run(**settings):
        chosen = Settings(**blank.settings | settings)
        checks = {name: partial(check, chosen) for name, check in dependencies.CHECKS.items()}
        exit_code = await doctor.report(checks)
        failures = [
            line for line in capsys.readouterr().out.splitlines() if line.startswith("FAIL")
        ]
        assert exit_code == (2 if failures else 0)
        return "\n".join(failures)

    return run


def test_status_by_owner_shows_names_as_text(library):
    fail(library, "1", "corrupt", name="[bold]Q3\x1b[2J\n.pdf"), fail(library, "2", "lost")
    fail(library, "3", "corrupt", owner="other", name="theirs.pdf"), library.submit("4")
    line = "1 ([bold]Q3\\x1b[2J\\n.pdf): The reason.\n"
    summary = library.run("status", "--owner", "owner").stdout
    assert line in summary and "theirs" not in summary
    report = json.loads(library.run("status", "--owner", "owner", "--json").stdout)
    assert (report["documents"]["failed"], report["documents"]["queued"]) == (2, 1)
    assert [each["count"] for each in report["failures"]] == [1, 1]
    assert library.run("status", "--owner", "owner", "--code", "corrupt").stdout == line
    listed = library.run("status", "--failed", "--json").stdout.splitlines()
    assert [json.loads(each)["owner"] for each in listed] == ["owner", "owner", "other"]


def test_retry_failed_leaves_out_what_would_fail_again(library):
    for code in ErrorCode:
        fail(library, code.value, code.value)
    run = library.run("retry", "--failed")
    assert run.returncode == 0 and "4 left out" in run.stderr
    left_out = set(ErrorCode) - set(library.value(QUEUED))
    assert left_out == {"unsupported", "encrypted", "corrupt", "empty"}
    assert library.run("retry", "--code", "corrupt").stdout == "1 queued.\n"
    assert library.run("retry", "--all").stdout == "3 queued.\n"


async def test_version_and_a_port_for_operations(library, client):
    assert thumbnailer("--version").stdout == f"thumbnailer {VERSION}\n"
    service = await library.start("serve", "--no-worker", operations_port=0)
    assert service.events("starting")[0]["version"] == VERSION
    operations = f"http://127.0.0.1:{service.events('listening')[0]['operations_port']}"
    for path in "/healthz", "/readyz", "/metrics", "/openapi.json":
        statuses = [(await client.get(url + path)).status for url in (service.url, operations)]
        assert statuses == ([200, 404] if path == "/openapi.json" else [404, 200])
    metrics = await (await client.get(f"{operations}/metrics")).text()
    assert f'thumbnailer_build_info{{version="{VERSION}"}} 1' in metrics
    assert await service.stop() == 0


async def test_doctor_fails_on_a_wrong_password(blank, run_doctor, monkeypatch):
    monkeypatch.setattr("thumbnailer.database.checks.CONNECT_ATTEMPTS", 1)
    role, url = blank.new_role()
    blank.sql(
        f"ALTER ROLE {role} PASSWORD 'right'; GRANT CREATE ON DATABASE {blank.name} TO {role}"
    )
    rules = blank.cluster.folder / "pg_hba.conf"
    rules.write_text(f"local all {role} scram-sha-256\n{rules.read_text()}")
    blank.sql("SELECT pg_reload_conf()")
    failure = await run_doctor(database_url=f"{url}&password=mistaken")
    assert "password authentication failed" in failure and "mistaken" not in failure
    assert await run_doctor(database_url=f"{url}&password=right") == ""
    assert blank.value("SELECT to_regnamespace('thumbnailer')") is None


async def test_doctor_names_each_missing_privilege(blank, run_doctor):
    role, url = blank.new_role()
    blank.sql(construction_plan("pg-boss"))
    run_doctor = partial(run_doctor, database_url=url)
    failure = await run_doctor()
    assert "CREATE on the database" in failure and "USAGE on schema pgboss" in failure
    blank.sql(f"""CREATE SCHEMA thumbnailer AUTHORIZATION {role};
        GRANT USAGE ON SCHEMA pgboss TO {role};
        GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA pgboss TO {role}""")
    assert await run_doctor() == "" and "thumbnailer migrate" in await run_doctor(
        auto_migrate=False
    )
    await blank.migrate(database_url=url)
    assert await run_doctor() == ""
    blank.sql(f"REVOKE DELETE ON pgboss.job, thumbnailer.previews FROM {role}")
    assert "lacks DELETE on pgboss.job; DELETE on thumbnailer.previews." in await run_doctor()


async def test_doctor_checks_the_store_access_and_keys(library, run_doctor, tmp_path, monkeypatch):
    assert "store: The store's folder cannot be read" in await run_doctor(source_store="/absent")
    assert await run_doctor(source_store=str(tmp_path)) == ""  # it is simply new
    library.submit_key("a", "a")
    assert "mounted" in await run_doctor(source_store=str(tmp_path))
    (tmp_path / "a").touch()
    assert await run_doctor(source_store=str(tmp_path), database_url=None) == ""
    library.sql("CREATE FUNCTION public.can_view(text, text[]) RETURNS SETOF text RETURN ''")
    assert await run_doctor(access="sql", access_function="public.can_view") == ""
    failures = await run_doctor(
        access="sql", access_function="public.a", source_store="sql:public.b"
    )
    assert "access: THUMBNAILER_ACCESS_FUNCTION" in failures and "store: THUMB" in failures
    with temporary_bucket() as bucket:
        for name, value in bucket.environment.items():
            monkeypatch.setenv(name, value)
        bucket.put("a", b"Words")
        assert await run_doctor(source_store=f"s3://{bucket.name}") == ""
        assert "NoSuchBucket" in await run_doctor(source_store="s3://absent")
        bucket.proxy.stop()
        closed = f"http://127.0.0.1:{bucket.proxy.port}/"
    failures = await run_doctor(
        access="http",
        access_url=closed,
        access_token="t",
        jwks_url=closed,
        jwt_issuer="i",
        jwt_audience="a",
    )
    assert "access: Permissions cannot be" in failures and "tokens: The signing keys" in failures


@pytest.mark.parametrize(
    "settings",
    [
        *({"preview_sizes": sizes} for sizes in ("256", "2049", "large")),
        *({"public_url": url} for url in ("covers", "//host", "/\\host", "/covers?x")),
        {"jwt_manage_scope": 'a "b"'},
        {"access": "http", "access_url": "http://app/viewable"},
        {"access": "http", "access_url": "http://app/viewable", "access_token": "a\r\nb"},
        {"access": "http", "access_url": "http://user:password@app/", "access_token": "t"},
        {"access_url": "http://app/viewable", "access_token": "t"},
    ],
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(ValueError, match="(?i)" + "|".join(settings)):
        Settings(**settings)
