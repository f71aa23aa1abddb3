"""Installing into a database that others share, and upgrading what users have stored."""

import asyncio
import random
import re
import subprocess
from pathlib import Path

import psycopg
import pytest

from tests.support.api import Api, path_of
from tests.support.pgboss import construction_plan, pg_boss
from tests.support.pgbouncer import pgbouncer
from tests.support.pictures import BLUE, RED, colour_at, is_near, swatch
from tests.support.processes import ROOT, eventually
from thumbnailer.cli import dependencies
from thumbnailer.errors import ConfigurationError
from thumbnailer.library.migrate import FUNCTIONS, HERE, MIGRATIONS, QUERIES
from thumbnailer.library.queues import FAIR_QUEUES
from thumbnailer.settings import Settings

OLD_GRANTS = """
    GRANT USAGE ON SCHEMA thumbnailer TO {0};
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA thumbnailer TO {0};
    GRANT SELECT ON thumbnailer.status TO {0}"""
# pg_dump writes two digits a byte, into a buffer of at most 1 GiB.
TOO_LARGE_TO_DUMP = 2**29 + 1


@pytest.fixture
def released(blank):
    """A database as version 0.1.0 left it."""
    script = MIGRATIONS[1].read_text()
    blank.sql(construction_plan("pg-boss"))
    blank.sql(f"CREATE SCHEMA thumbnailer; {QUERIES['create_history']}; {script}")
    rows = Path(__file__).with_name("release_0_1_0.sql").read_bytes()
    blank.restore(b"SET session_replication_role = replica;\n" + rows)  # tables come in any order
    blank.sql("UPDATE pgboss.job SET keep_until = now() + '1 year'")
    return blank


async def test_database_of_the_first_release_opens_whole(released, client):
    (application, application_url), (uploader, uploader_url) = (released.new_role() for _ in "ab")
    released.sql(OLD_GRANTS.format(application))
    released.sql(f"GRANT USAGE ON SCHEMA thumbnailer TO {uploader}")
    released.sql(f"GRANT EXECUTE ON FUNCTION thumbnailer.submit TO {uploader}")
    # Readers stop at the end of the picture. This stays one value, read in slices.
    large = swatch(RED) + random.Random(1).randbytes(3 * 2**20)
    released.submit("large", large)
    before = {row["id"]: row for row in released.sql("TABLE thumbnailer.status")}
    originals = released.sql("TABLE thumbnailer.originals")
    picture = released.thumbnail("ready")

    for command in ["status"], ["retry", "--failed"], ["import", ".", "--owner", "o"]:
        run = released.run(*command)
        assert run.returncode == 2 and "thumbnailer migrate" in run.stderr
    assert released.value("SELECT max(number) FROM thumbnailer.migrations") == 1
    api = Api(await released.start("serve", "--no-worker", queue_schema=""), released, client)

    after = {row["id"]: row for row in released.sql("TABLE thumbnailer.status")}
    assert before.pop("deleted")["has_thumbnail"] and not after["deleted"]["has_thumbnail"]
    for id, row in before.items():
        assert row.items() <= after[id].items()
    for row in originals:
        assert released.original(row["document_id"]) == row["content"]
    friend = released.token("friend", manage=True)
    assert (await api("GET", path_of("ready", "/thumbnail"), friend)).body == picture
    for query in "", "?q=RED":
        listed = (await api("GET", f"/v1/documents{query}", friend)).data["documents"]
        assert [each["id"] for each in listed] == ["ready"]
    assert released.submit("large", large) is False

    with psycopg.connect(application_url) as connection:
        connection.execute("SELECT thumbnailer.channel(), thumbnailer.retry('ready')")
        connection.execute("TABLE thumbnailer.status")
    with psycopg.connect(uploader_url, autocommit=True) as connection:
        connection.execute("SELECT thumbnailer.submit('new', 'owner', 'a.txt', 'Some words')")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute("SELECT thumbnailer.channel()")
    await released.start("worker", queue_schema="")
    for id in "queued", "pending", "new", "ready", "large":
        assert (await released.settled(id))["state"] == "ready"
    assert is_near(colour_at(released.thumbnail("queued")), BLUE)
    assert is_near(colour_at(released.thumbnail("large")), RED)


async def test_original_that_broke_dumps_is_kept_whole_in_pieces(released):
    block = random.Random(1).randbytes(500_009).hex()
    repeated = f"convert_to(repeat('{block}', {TOO_LARGE_TO_DUMP // len(block) + 1}), 'SQL_ASCII')"
    released.sql(
        f"UPDATE thumbnailer.originals SET content = {repeated} WHERE document_id = 'failed'"
    )
    assert released.dump(stdout=subprocess.DEVNULL, check=False).returncode == 1
    await released.migrate()
    assert released.dump(stdout=subprocess.DEVNULL).returncode == 0
    assert released.original("failed") == block.encode() * (TOO_LARGE_TO_DUMP // len(block) + 1)


async def test_upgrade_waits_for_an_open_transaction_without_holding_up_the_next(released):
    with released.connect() as long:
        long.execute("SELECT thumbnailer.grant_view('ready', 'reader')")
        migrating = released.launch("migrate")
        await released.has_a_waiter()
        assert released.submit("meanwhile") is True
    await eventually(lambda: migrating.process.poll() is not None)
    assert migrating.process.returncode == 0 and released.original("meanwhile") == b"Some words"


async def test_changed_functions_are_applied_again_and_inherit_their_grants(library):
    reader, stranger = (library.new_role()[0] for _ in "ab")
    library.sql(f"""DROP FUNCTION thumbnailer.thumbnail(text), thumbnailer.thumbnail(text, int);
        CREATE FUNCTION thumbnailer.thumbnail() RETURNS int LANGUAGE sql AS 'SELECT 1';
        REVOKE ALL ON FUNCTION thumbnailer.thumbnail FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION thumbnailer.thumbnail TO {reader}""")
    library.sql("UPDATE thumbnailer.installation SET functions_version = functions_version - 1")
    await library.migrate()
    may_run = "SELECT has_function_privilege(%s, 'thumbnailer.thumbnail(text)', 'EXECUTE')"
    assert [library.value(may_run, role) for role in (reader, stranger)] == [True, False]


def test_tables_file_describes_what_the_migrations_build(library):
    def dump():
        lines = (
            library.dump("--schema-only", "--no-privileges", "-n", "thumbnailer")
            .stdout.decode()
            .splitlines()
        )
        return [line for line in lines if not line.startswith("\\")]  # Those hold a random key.

    functions = library.sql("""SELECT pg_get_functiondef(oid) AS source FROM pg_proc
        WHERE pronamespace = 'thumbnailer'::regnamespace AND proname IN ('_folded', '_trigrams')""")
    migrated = dump()
    library.sql("DROP SCHEMA thumbnailer CASCADE; CREATE SCHEMA thumbnailer")
    for source in (
        *(row["source"] for row in functions),
        (HERE / "tables.sql").read_text(),
        FUNCTIONS,
    ):
        library.sql(source)
    assert dump() == migrated


async def test_starting_first_leaves_pgboss_to_the_application(blank):
    await blank.start("worker", queue_schema="")
    role, url = blank.new_role()
    blank.sql(f"GRANT CREATE ON DATABASE {blank.name} TO {role}")
    with pg_boss("pg-boss", url) as boss:
        boss("createQueue", "emails")
    assert (await blank.migrate(queue_schema=None)).name == "thumbnailer_queue"
    blank.submit("a")
    await blank.reaches("a", "ready")


async def doctors_word(library, **settings):
    return await dependencies.database(Settings(**library.settings | settings))


async def test_a_pg_boss_that_is_too_old_to_join_is_left_alone(blank):
    blank.sql(construction_plan("pg-boss-oldest"))
    blank.sql("UPDATE pgboss.version SET version = version - 1")
    with pytest.raises(ConfigurationError, match="is the oldest that works"):
        await blank.migrate(queue_schema="pgboss")
    with pytest.raises(ConfigurationError, match="is the oldest that works"):
        await doctors_word(blank, queue_schema="pgboss")
    assert "its queue in thumbnailer_queue" in await doctors_word(blank, queue_schema=None)
    await blank.start("worker", queue_schema="")
    blank.submit("a")
    await blank.reaches("a", "ready")
    assert blank.value("SELECT count(*) FROM pgboss.queue") == 0


async def test_changelogs_way_to_give_pgboss_back(released):
    await released.migrate()
    [steps] = re.findall(r"(?s)```sql\n(\s*DROP SCHEMA.*?)```", (ROOT / "CHANGELOG.md").read_text())
    released.sql(steps)
    await released.start("worker", queue_schema="")
    assert (await released.settled("queued"))["error_code"] == "lost"
    assert released.run("retry", "--code", "lost", queue_schema="").returncode == 0
    await released.reaches("queued", "ready")
    assert released.value("SELECT to_regnamespace('pgboss')") is None


@pytest.mark.parametrize("setting", ["", "pgboss"])
async def test_racing_pg_bosss_own_installation_joins_it(blank, setting):
    with blank.connect(autocommit=True) as boss:
        boss.execute(construction_plan("pg-boss").rpartition("COMMIT")[0])
        migrating = blank.launch("migrate", queue_schema=setting)
        await blank.has_a_waiter()
        boss.execute("COMMIT")
    await eventually(lambda: migrating.process.poll() is not None)
    assert migrating.process.returncode == 0, migrating.output
    blank.submit("a")
    assert len(blank.jobs()) == 1


async def test_role_that_owns_only_its_schemas_can_do_everything(blank, client):
    role, url = blank.new_role()
    blank.sql(f"REVOKE TEMPORARY ON DATABASE {blank.name} FROM PUBLIC")
    blank.sql(f"CREATE SCHEMA thumbnailer AUTHORIZATION {role}")
    with pytest.raises(ConfigurationError, match="thumbnailer_queue is missing"):
        await blank.migrate(database_url=url, queue_schema=None)
    blank.sql(f"CREATE SCHEMA thumbnailer_queue AUTHORIZATION {role}")
    api = Api(await blank.start("serve", database_url=url, queue_schema=""), blank, client)
    content = swatch(RED) + random.Random(1).randbytes(5 * 2**20)
    assert (await api("PUT", path_of("a"), data=memoryview(content))).status == 202
    assert (await blank.settled("a"))["state"] == "ready" and blank.original("a") == content


async def test_joining_anothers_pg_boss_names_the_index_that_we_may_not_add(blank):
    role, url = blank.new_role()
    blank.sql(construction_plan("pg-boss-oldest"))
    with pytest.raises(ConfigurationError, match="THUMBNAILER_QUEUE_SCHEMA=thumbnailer_queue"):
        await blank.migrate(database_url=url, queue_schema=None)
    blank.sql(f"""CREATE SCHEMA thumbnailer AUTHORIZATION {role};
        GRANT USAGE ON SCHEMA pgboss TO {role};
        GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA pgboss TO {role}""")
    worker = await blank.start("worker", database_url=url, queue_schema="")
    blank.submit("a")
    await blank.reaches("a", "ready")
    warnings = worker.events("claim index is missing")
    assert all("take turns" in warning["advice"] for warning in warnings)
    assert "take turns" in await doctors_word(blank, database_url=url, queue_schema=None)
    for statement in (each for warning in warnings for each in warning["statements"]):
        blank.sql(statement)
    assert (await blank.migrate(database_url=url)).indexed_queues == set(FAIR_QUEUES)


async def test_index_is_built_beside_the_application_and_again_if_that_was_cut_short(library):
    indexes = "SELECT array_agg(indexname::text) FROM pg_indexes WHERE indexname LIKE '%-render'"
    library.sql("""DROP INDEX pgboss."turns_thumbnail-render";
        CREATE INDEX "claims_thumbnail-render" ON pgboss.job_common (priority)""")
    with library.connect() as long:
        long.execute("SELECT thumbnailer.submit('a', 'o', 'n', 'x')")
        migrating = library.launch("migrate")
        await library.has_a_waiter()
        assert library.submit("meanwhile") is True
        migrating.kill()
        library.drop_connections()
    assert library.value("SELECT count(*) FROM pg_index WHERE NOT indisvalid") == 1
    assert (await library.migrate()).indexed_queues == set(FAIR_QUEUES)
    assert sorted(library.value(indexes)) == ["running_thumbnail-render", "turns_thumbnail-render"]


async def test_pooler_is_refused_in_transaction_mode_and_works_in_session_mode(blank):
    changed = "SELECT name, setting FROM pg_settings WHERE source = 'session'"
    async with pgbouncer(blank) as url_for:
        run = blank.run("serve", database_url=url_for("transaction"))
        assert run.returncode == 2 and "PgBouncer" in run.stderr
        with (
            psycopg.connect(url_for("transaction")) as first,
            psycopg.connect(url_for("transaction")) as second,
        ):
            for session in first, second:  # open transactions, so between them they have the pool
                assert set(dict(session.execute(changed))) <= {
                    "client_encoding",
                    "application_name",
                }
        assert blank.sql("SELECT * FROM pg_locks WHERE locktype = 'advisory'") == []
        assert blank.value("SELECT to_regnamespace('thumbnailer')") is None

        worker = await blank.start("worker", database_url=url_for("session"))
        blank.submit("a")
        await blank.reaches("a", "ready")
        assert await worker.stop() == 0


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
async def test_database_that_is_not_utf8_is_refused(blank, encoding):
    name = f"{blank.name}_other"
    blank.sql(f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")
    with pytest.raises(ConfigurationError, match=f"{encoding}.*UTF8"):
        await blank.migrate(database_url=blank.url.replace(blank.name, name))
    blank.sql(f"DROP DATABASE {name} WITH (FORCE)")


async def test_concurrent_starts_migrate_once_into_any_schema(blank):
    await asyncio.gather(*(blank.migrate(queue_schema="jobs") for _ in range(4)))
    blank.submit("a")
    assert blank.value("SELECT count(*) FROM jobs.job") == 1
    with pytest.raises(ConfigurationError, match="THUMBNAILER_QUEUE_SCHEMA"):
        await blank.migrate()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("UPDATE pgboss.queue SET policy = 'stately'", "thumbnail-failed has the policy `stately`"),
        ("UPDATE pgboss.version SET version = 30", "version 30"),
        ("ALTER TABLE pgboss.job DROP heartbeat_on", "lacks heartbeat_on"),
        ("INSERT INTO thumbnailer.migrations VALUES (999)", "newer Thumbnailer"),
        ("UPDATE thumbnailer.installation SET functions_version = 999", "newer Thumbnailer"),
    ],
)
async def test_unusable_database_is_named(library, damage, words):
    library.sql(damage)
    with pytest.raises(ConfigurationError, match=words):
        await library.migrate()


async def test_processes_that_find_a_newer_database_stop_claiming_and_say_so(library, serve):
    api, worker = await serve("--no-worker"), await serve()
    # A worker that is still starting may have a claim under way as it pauses.
    library.submit("earlier")
    await library.reaches("earlier", "ready")
    library.sql("INSERT INTO thumbnailer.migrations VALUES (999)")
    await eventually(lambda: worker.service.events("claiming paused"))
    library.submit("a")
    for process in api, worker:
        await process.reports(version="newer Thumbnailer")
    assert library.status("a")["attempts"] == 0
    library.sql("DELETE FROM thumbnailer.migrations WHERE number = 999")
    await library.reaches("a", "ready")


def test_migrating_at_start_can_be_turned_off(blank):
    refused = blank.run("status", auto_migrate=False)
    assert refused.returncode == 2 and "thumbnailer migrate" in refused.stderr
    assert blank.run("migrate", auto_migrate=False).returncode == 0
    assert blank.run("status", auto_migrate=False).returncode == 0
