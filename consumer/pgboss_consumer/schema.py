"""Joining or installing pg-boss's schema, and creating our queues in it."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

import structlog
from psycopg import sql

from .database import Connection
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
    has_source_output: bool

    @property
    def channel(self) -> str:
        return f"pgboss_{hashlib.sha224(self.name.encode()).hexdigest()[:24]}"


async def install(connection: Connection, name: str, queues: list[Queue], *, update: bool) -> None:
    """Install pg-boss if it is absent, and create the queues. `update` resets their options.

    Run this under a lock, and outside a transaction: pg-boss's plan commits.
    """
    if await _version(connection, name) is None:
        if await _has_table(connection, name, "job"):
            raise SchemaError(f"Schema {name} has a `job` table that is not pg-boss's.")
        await connection.execute(CONSTRUCTION_PLAN.read_text().replace(PLAN_SCHEMA, name))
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
    columns = await _check_shape(connection, name)
    for queue in queues:
        policy = await _policy(connection, name, queue)
        if policy is None:
            raise SchemaError(f"Queue {queue.name} is missing.")
        if policy != queue.policy:
            raise SchemaError(
                f"Queue {queue.name} has the policy `{policy}`, and needs `{queue.policy}`. "
                "Delete it with pg-boss's deleteQueue, and it will be made again."
            )
    return Schema(name, "source_output" in columns)


async def _check_shape(connection: Connection, name: str) -> set[str]:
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
    return columns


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
    [row] = await (await connection.execute(query)).fetchall()
    return int(row["max"] or 0)


async def _has_table(connection: Connection, name: str, table: str) -> bool:
    return bool(await _columns(connection, name, table))


async def _columns(connection: Connection, name: str, table: str) -> set[str]:
    query = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(%s) AND NOT attisdropped"
    rows = await (await connection.execute(query, [f'"{name}".{table}'])).fetchall()
    return {row["attname"] for row in rows}
