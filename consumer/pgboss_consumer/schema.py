"""Joining or installing pg-boss's schema, and creating our queues in it."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import psycopg
import structlog
from psycopg import sql

from .claim_index import has_claim_index
from .database import Connection, fetch_all
from .errors import SchemaError

CONSTRUCTION_PLAN = Path(__file__).with_name("pgboss.sql")
PLAN_SCHEMA = "pgboss_schema_name"
OLDEST_VERSION, NEWEST_TESTED_VERSION = 37, 48
JOB_COLUMNS = {
    *("id", "name", "priority", "data", "state", "policy", "singleton_key", "output", "blocked"),
    *("retry_limit", "retry_count", "retry_delay", "retry_backoff", "retry_delay_max"),
    *("start_after", "created_on", "started_on", "completed_on", "keep_until", "expire_seconds"),
    *("heartbeat_on", "heartbeat_seconds", "deletion_seconds", "dead_letter", "group_id"),
    *("group_tier", "source_name", "source_id", "source_created_on", "source_retry_count"),
}

log = structlog.get_logger()


@dataclass(frozen=True, kw_only=True)
class Queue:
    """The fields are columns of pg-boss's `queue` table."""

    name: str
    policy: str
    retry_limit: int
    retry_delay: int
    retry_backoff: bool = False
    retry_delay_max: int | None = None
    expire_seconds: int
    heartbeat_seconds: int
    retention_seconds: int
    deletion_seconds: int
    dead_letter: str | None = None
    notify: bool = True


@dataclass(frozen=True)
class Schema:
    name: str
    version: int
    job_columns: frozenset[str]
    indexed_queues: frozenset[str]

    @property
    def channel(self) -> str:
        return f"pgboss_{hashlib.sha224(self.name.encode()).hexdigest()[:24]}"


async def can_join(connection: Connection, name: str) -> bool:
    """Whether this schema has a pg-boss that is new enough. Waits for one being installed."""
    async with _install_lock(connection, name):
        return (await _version(connection, name) or 0) >= OLDEST_VERSION


async def check_if_installed(connection: Connection, name: str) -> None:
    """Raise if this schema has a pg-boss that we cannot work with."""
    if await _version(connection, name) is not None:
        await _check_shape(connection, name)


async def create_schema(connection: Connection, name: str) -> None:
    """Create it if it is missing. `IF NOT EXISTS` would need CREATE on the database even if it is
    there.
    """
    if not await fetch_all(connection, "SELECT FROM pg_namespace WHERE nspname = %s", [name]):
        try:
            await connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(name)))
        except psycopg.errors.InsufficientPrivilege:
            raise SchemaError(f"Schema {name} is missing, and we may not create it.") from None


async def install(connection: Connection, name: str, queues: list[Queue], *, update: bool) -> None:
    """Install pg-boss if it is absent, and create the queues. `update` resets their options.

    Run this outside a transaction: pg-boss's plan commits.
    """
    async with _install_lock(connection, name):
        if await _version(connection, name) is None:
            if await _has_table(connection, name, "job"):
                raise SchemaError(f"Schema {name} has a `job` table that is not pg-boss's.")
            await create_schema(connection, name)
            plan = CONSTRUCTION_PLAN.read_text()
            plan = plan.replace(f"CREATE SCHEMA IF NOT EXISTS {PLAN_SCHEMA};", "")
            await connection.execute(plan.replace(PLAN_SCHEMA, name))
    await _check_shape(connection, name)
    create = sql.SQL("SELECT {}(%s, jsonb_build_object('policy', %s::text))")
    for queue in queues:
        async with connection.transaction():
            policy = await _policy(connection, name, queue)
            if policy is None:
                function = sql.Identifier(name, "create_queue")
                await connection.execute(create.format(function), [queue.name, queue.policy])
            if policy is None or (update and policy == queue.policy):
                await _set_options(connection, name, queue)


async def open_schema(connection: Connection, name: str, queues: list[Queue]) -> Schema:
    """Check that we can work with this schema and its queues, and learn what it has."""
    version, columns = await _check_shape(connection, name)
    for queue in queues:
        policy = await _policy(connection, name, queue)
        if policy is None:
            raise SchemaError(f"Queue {queue.name} is missing.")
        if policy != queue.policy:
            raise SchemaError(
                f"Queue {queue.name} has the policy `{policy}`, and needs `{queue.policy}`. "
                "Delete it with pg-boss's deleteQueue, and it will be made again."
            )
    indexed = [
        queue.name for queue in queues if await has_claim_index(connection, name, queue.name)
    ]
    return Schema(name, version, frozenset(columns), frozenset(indexed))


@asynccontextmanager
async def _install_lock(connection: Connection, name: str) -> AsyncIterator[None]:
    """Hold the lock that pg-boss takes to install or upgrade this schema."""
    [row] = await fetch_all(connection, "SELECT current_database() AS database")
    digest = hashlib.sha224(f"{row['database']}.pgboss.{name}".encode()).digest()
    key = int.from_bytes(digest[:8], signed=True)
    await connection.execute("SELECT pg_advisory_lock(%s::bigint)", [key])
    try:
        yield
    finally:
        # If the construction plan failed, its transaction is still open.
        await connection.rollback()
        await connection.execute("SELECT pg_advisory_unlock(%s::bigint)", [key])


async def _check_shape(connection: Connection, name: str) -> tuple[int, set[str]]:
    version = await _version(connection, name)
    if version is None:
        raise SchemaError(f"pg-boss is not in schema {name}.")
    found = f"The pg-boss schema {name} is version {version}"
    if version < OLDEST_VERSION:
        raise SchemaError(f"{found}; {OLDEST_VERSION} (pg-boss 12.27) is the oldest that works.")
    columns = await _columns(connection, name, "job")
    if missing := sorted(JOB_COLUMNS - columns):
        raise SchemaError(f"{found}, and its `job` table lacks {', '.join(missing)}.")
    if version > NEWEST_TESTED_VERSION:
        log.warning("pg-boss is newer than any that this release was tested with", version=version)
    return version, columns


async def _set_options(connection: Connection, name: str, queue: Queue) -> None:
    options = asdict(queue)
    assignments = sql.SQL(", ").join(
        sql.SQL("{} = {}").format(sql.Identifier(column), sql.Placeholder(column))
        for column in options
        if column != "name"
    )
    statement = sql.SQL("UPDATE {} SET {} WHERE name = %(name)s")
    await connection.execute(statement.format(sql.Identifier(name, "queue"), assignments), options)


async def _policy(connection: Connection, name: str, queue: Queue) -> str | None:
    query = sql.SQL("SELECT policy FROM {} WHERE name = %s").format(sql.Identifier(name, "queue"))
    row = await (await connection.execute(query, [queue.name])).fetchone()
    return row["policy"] if row else None


async def _version(connection: Connection, name: str) -> int | None:
    if not await _has_table(connection, name, "version"):
        return None
    query = sql.SQL("SELECT max(version) FROM {}").format(sql.Identifier(name, "version"))
    [row] = await fetch_all(connection, query)
    return int(row["max"] or 0)


async def _has_table(connection: Connection, name: str, table: str) -> bool:
    return bool(await _columns(connection, name, table))


async def _columns(connection: Connection, name: str, table: str) -> set[str]:
    query = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(%s) AND NOT attisdropped"
    rows = await fetch_all(connection, query, [f'"{name}".{table}'])
    return {row["attname"] for row in rows}
