"""Brings the database up to date, or checks that it is."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TypeVar

import psycopg
from psycopg.errors import DeadlockDetected, LockNotAvailable

import pgboss_consumer as pgboss

from ..database import Connection, DocumentPool, Row, fetch_all, load_queries
from ..database.checks import checked_connection
from ..errors import ConfigurationError
from ..settings import Settings
from .privileges import missing_privileges
from .queues import FAIR_QUEUES, queues

HERE = Path(__file__).parent
QUERIES = load_queries(HERE / "migrate.sql")
MIGRATIONS = {int(path.name[:3]): path for path in sorted(HERE.glob("migrations/*.sql"))}
# These change rows in batches. They run after the tables and functions are up to date.
FILLS = {number for number, path in MIGRATIONS.items() if path.name.endswith(".fill.sql")}
ADDS_TENANTS = 3
FUNCTIONS = "".join(path.read_text() for path in sorted(HERE.glob("functions/*.sql")))
# A release never replaces functions that have a higher number than its own.
FUNCTIONS_VERSION = 2

PGBOSS_SCHEMA, OWN_QUEUE_SCHEMA = "pgboss", "thumbnailer_queue"
MIGRATION_LOCK = int.from_bytes(b"thumbnlr")
LOCK_SECONDS, LOCK_PAUSE = 60, 0.8
# While we wait for a table's lock, the application's queries wait behind us.
BRIEF_LOCK_TIMEOUT = "SET LOCAL lock_timeout = '200ms'"
LOCK_POLL_INTERVAL = 0.1
NOT_UP_TO_DATE = "The database is not up to date. Run `thumbnailer migrate`."
TABLES_ARE_LOCKED = (
    "An open transaction, or a vacuum that cannot be cancelled, has locked our tables. "
    "Migrate when it has ended."
)

Result = TypeVar("Result")


class Migrate(Enum):
    NEVER = auto()
    IF_EMPTY = auto()
    """Install into an empty database, but never upgrade, as that would keep older workers from
    starting.
    """
    ALWAYS = auto()


@dataclass(frozen=True)
class InstalledSchema:
    migrations: list[int] = field(default_factory=list)
    queue_schema: str | None = None
    functions_version: int = 0

    @property
    def due(self) -> list[int]:
        return [number for number in MIGRATIONS if number not in self.migrations]

    @property
    def is_current(self) -> bool:
        return not self.due and self.functions_version == FUNCTIONS_VERSION


async def prepare(
    url: str, settings: Settings, migrate: Migrate, *, set_queues: bool = False
) -> pgboss.Schema:
    """Return pg-boss's schema, once everything is usable. `set_queues` applies queue settings."""
    async with _connected(url) as connection:
        installed = await _installed(connection)
        if migrate is Migrate.ALWAYS or (migrate is Migrate.IF_EMPTY and not installed.migrations):
            name = await _migrate(connection, settings, set_queues)
        elif installed.is_current:
            name = await _queue_schema(connection, installed, settings)
        else:
            raise ConfigurationError(NOT_UP_TO_DATE)
        return await pgboss.open_schema(connection, name, queues(settings))


async def check_not_newer(pool: DocumentPool) -> None:
    """Raise if a newer release has migrated the database since we started."""
    with suppress(psycopg.Error):  # The check of the database itself reports that.
        async with pool.connection() as connection:
            await _installed(connection)


async def describe_database(url: str, settings: Settings) -> str:
    """Describe the state of the database, or raise what would keep us from working. This changes
    nothing.
    """
    async with _connected(url) as connection:
        try:
            installed = await _installed(connection)
        except psycopg.errors.InsufficientPrivilege:
            raise ConfigurationError("Our role may not read the schema thumbnailer.") from None
        if not installed.is_current and not settings.auto_migrate:
            raise ConfigurationError(NOT_UP_TO_DATE)
        name = await _queue_schema(connection, installed, settings)
        to_migrate = not installed.is_current
        if missing := await missing_privileges(connection, name, to_migrate=to_migrate):
            raise ConfigurationError(f"Our role lacks {'; '.join(missing)}.")
        if to_migrate:
            await pgboss.check_if_installed(connection, name)
            return f"will be migrated at the next start, with its queue in {name}"
        await pgboss.open_schema(connection, name, queues(settings))
        found = f"up to date, with its queue in {name} and the privileges that we need"
        statements = [
            statement
            for queue in FAIR_QUEUES
            for statement in await pgboss.claim_index_statements(connection, name, queue)
        ]
        if not statements:
            return found
        advice = f"{pgboss.WITHOUT_INDEX} Have the job table's owner run:"
        return "\n".join(
            [f"{found}, but without our index. {advice}", *(f"{each};" for each in statements)]
        )


@asynccontextmanager
async def _connected(url: str) -> AsyncIterator[Connection]:
    try:
        async with await checked_connection(url) as connection:
            yield connection
    except (psycopg.Error, pgboss.SchemaError) as error:
        raise ConfigurationError(f"The database cannot be prepared: {error}") from None


async def _migrate(connection: Connection, settings: Settings, set_queues: bool) -> str:
    await connection.execute("SET statement_timeout = 0; SET lock_timeout = '60s'")
    # The lock is held until the connection closes. We poll for it, because its holder may be
    # building an index, which would in turn wait for a statement that waited for the lock.
    while not await fetch_all(connection, QUERIES["try_lock"], [MIGRATION_LOCK]):  # noqa: ASYNC110
        await asyncio.sleep(LOCK_POLL_INTERVAL)
    installed = await _installed(connection)
    name = await _queue_schema(connection, installed, settings)
    await pgboss.install(connection, name, queues(settings), update=set_queues)
    if not installed.is_current:
        if ADDS_TENANTS in installed.migrations:
            await _build_indexes(connection)
        await _when_unlocked(connection, partial(_upgrade, connection, installed, name))
        for number in sorted(FILLS.intersection(installed.due)):
            await _fill(connection, number)
    for queue in FAIR_QUEUES:
        await pgboss.add_claim_index(connection, name, queue)
    return name


async def _installed(connection: Connection) -> InstalledSchema:
    try:
        [row] = await fetch_all(connection, QUERIES["installation"])
    except psycopg.errors.UndefinedTable:
        return InstalledSchema()
    columns = row["columns"]
    functions_version = columns.get("functions_version", 0)
    if set(row["migrations"]) - set(MIGRATIONS) or functions_version > FUNCTIONS_VERSION:
        raise ConfigurationError("The database belongs to a newer Thumbnailer. Upgrade this one.")
    return InstalledSchema(row["migrations"], columns["queue_schema"], functions_version)


async def _queue_schema(
    connection: Connection, installed: InstalledSchema, settings: Settings
) -> str:
    stored, configured = installed.queue_schema, settings.queue_schema
    if stored and configured and stored != configured:
        # Otherwise `submit` would queue jobs in a schema where this process never looks.
        raise ConfigurationError(
            f"THUMBNAILER_QUEUE_SCHEMA is {configured}, but this library's jobs are in {stored}."
        )
    if chosen := stored or configured:
        return chosen
    # We never create pg-boss's usual schema: if it were ours, an application's own pg-boss could
    # neither start nor upgrade.
    try:
        can_join = await pgboss.can_join(connection, PGBOSS_SCHEMA)
    except psycopg.errors.InsufficientPrivilege:
        raise ConfigurationError(
            f"Our role may not use the schema {PGBOSS_SCHEMA}. Grant it to share that pg-boss, "
            f"or set THUMBNAILER_QUEUE_SCHEMA={OWN_QUEUE_SCHEMA} for a queue of our own."
        ) from None
    return PGBOSS_SCHEMA if can_join else OWN_QUEUE_SCHEMA


async def _when_unlocked(connection: Connection, step: Callable[[], Awaitable[Result]]) -> Result:
    """Run a step in a transaction, which gives way to the application's."""
    deadline = time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        try:
            async with connection.transaction():
                await connection.execute(BRIEF_LOCK_TIMEOUT)
                return await step()
        except (LockNotAvailable, DeadlockDetected):
            await asyncio.sleep(LOCK_PAUSE)
    raise ConfigurationError(TABLES_ARE_LOCKED)


async def _build_indexes(connection: Connection) -> None:
    """This may take minutes. It comes first, so that the last release keeps working meanwhile."""
    for name in "documents_by_tenant", "documents_by_content":
        if not await fetch_all(connection, QUERIES["has_index"], [f"thumbnailer.{name}"]):
            try:
                # A build that was killed leaves an invalid index behind.
                await connection.execute(f"DROP INDEX CONCURRENTLY IF EXISTS thumbnailer.{name}")
                await connection.execute(QUERIES[name])
            except LockNotAvailable:
                raise ConfigurationError(TABLES_ARE_LOCKED) from None


async def _fill(connection: Connection, number: int) -> None:
    """Run a migration that changes rows, in short batches. If it is cut short, it starts again."""
    statement, after = MIGRATIONS[number].read_text(), 0
    while after is not None:
        step = partial(fetch_all, connection, statement, {"after": after})
        [batch] = await _when_unlocked(connection, step)
        after = batch["last"]
    await connection.execute(QUERIES["record_migration"], {"number": number})


async def _upgrade(connection: Connection, installed: InstalledSchema, queue_schema: str) -> None:
    if not installed.migrations:
        await pgboss.create_schema(connection, "thumbnailer")
        await connection.execute(QUERIES["create_history"])
    await _stop_autovacuum(connection)
    old_functions = await fetch_all(connection, QUERIES["functions"])
    for number in sorted(set(installed.due) - FILLS):
        await connection.execute(MIGRATIONS[number].read_text())
        await connection.execute(QUERIES["record_migration"], {"number": number})
    await connection.execute(FUNCTIONS)
    await _grant_new_functions(connection, old_functions)
    record = {"queue_schema": queue_schema, "version": FUNCTIONS_VERSION}
    await connection.execute(QUERIES["record_installation"], record)


async def _stop_autovacuum(connection: Connection) -> None:
    """PostgreSQL cancels an autovacuum only for someone who has waited `deadlock_timeout` for it.

    We can wait that long for this lock, because the application's queries do not conflict with it.
    """
    [found] = await fetch_all(connection, QUERIES["vacuum_lock"])
    await connection.execute(f"SET LOCAL lock_timeout = {found['milliseconds']}")
    await connection.execute(f"LOCK {found['tables']} IN SHARE UPDATE EXCLUSIVE MODE")
    await connection.execute(BRIEF_LOCK_TIMEOUT)


async def _grant_new_functions(connection: Connection, old_functions: list[Row]) -> None:
    """Grant each new function to the roles that had one of that name, or had all the public
    functions.

    By default PostgreSQL would grant it to everyone.
    """
    holders = [set(old["roles"]) for old in old_functions if old["is_public"]]
    holders_of_all = set.intersection(*holders) if holders else set()
    known = {old["oid"] for old in old_functions}
    for function in await fetch_all(connection, QUERIES["functions"]):
        if function["oid"] not in known:
            # The server has already quoted these names.
            target = f"ON FUNCTION {function['signature']}"
            await connection.execute(f"REVOKE ALL {target} FROM PUBLIC")
            namesakes = [old["roles"] for old in old_functions if old["name"] == function["name"]]
            for role in holders_of_all.union(*namesakes):
                await connection.execute(f"GRANT EXECUTE {target} TO {role}")
