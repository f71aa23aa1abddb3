"""Brings the database up to date, or checks that it is."""

import asyncio
from pathlib import Path

import psycopg

from pgboss_consumer import Schema, SchemaError, install, open_schema
from pgboss_consumer.database import Connection, connect

from ..errors import ConfigurationError
from ..settings import Settings
from .queues import queues

MIGRATIONS = Path(__file__).with_name("migrations")
MIGRATION_LOCK = int.from_bytes(b"thumbnlr")
CONNECT_ATTEMPTS = 5

BOOKKEEPING = """
CREATE SCHEMA IF NOT EXISTS thumbnailer;
CREATE TABLE thumbnailer.migrations (
  number integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())
"""


async def prepare(url: str, settings: Settings, *, migrate: bool, set_queues: bool) -> Schema:
    """Return pg-boss's schema, once everything is usable. `set_queues` applies queue settings."""
    scripts = {int(path.name[:3]): path for path in sorted(MIGRATIONS.glob("*.sql"))}
    async with await _connect(url) as connection:
        try:
            if migrate:  # released when the connection closes
                await connection.execute("SET lock_timeout = '60s'")
                await connection.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            applied = await _applied(connection)
            if applied - set(scripts):
                raise ConfigurationError("The database belongs to a newer Thumbnailer. Upgrade.")
            due = {number: path for number, path in scripts.items() if number not in applied}
            if due and not migrate:
                raise ConfigurationError(
                    "The database is not up to date. Run `thumbnailer migrate`."
                )
            if applied:
                await _check_queue_schema(connection, settings.queue_schema)
            if migrate:
                await install(
                    connection, settings.queue_schema, queues(settings), update=set_queues
                )
            schema = await open_schema(connection, settings.queue_schema, queues(settings))
            for number, path in due.items():
                await _apply(connection, number, path, settings.queue_schema)
        except (psycopg.Error, SchemaError) as error:
            raise ConfigurationError(f"The database cannot be prepared: {error}") from None
    return schema


async def _connect(url: str) -> Connection:
    for attempts_left in reversed(range(CONNECT_ATTEMPTS)):
        try:
            return await connect(url)
        except psycopg.OperationalError as error:
            reason = str(error).splitlines()[0]
            await asyncio.sleep(1 if attempts_left else 0)
    raise ConfigurationError(f"THUMBNAILER_DATABASE_URL cannot be reached: {reason}")


async def _applied(connection: Connection) -> set[int]:
    try:
        cursor = await connection.execute("SELECT number FROM thumbnailer.migrations")
    except psycopg.errors.UndefinedTable:
        return set()
    return {row["number"] for row in await cursor.fetchall()}


async def _apply(connection: Connection, number: int, script: Path, queue_schema: str) -> None:
    async with connection.transaction():
        if number == 1:
            await connection.execute(BOOKKEEPING)
        await connection.execute(script.read_text())
        await connection.execute("INSERT INTO thumbnailer.migrations VALUES (%s)", [number])
        await connection.execute(
            "INSERT INTO thumbnailer.installation VALUES (true, %s) ON CONFLICT DO NOTHING",
            [queue_schema],
        )


async def _check_queue_schema(connection: Connection, configured: str) -> None:
    """Or `submit` would queue jobs where this process never looks."""
    cursor = await connection.execute("SELECT queue_schema FROM thumbnailer.installation")
    [row] = await cursor.fetchall()
    if row["queue_schema"] != configured:
        raise ConfigurationError(
            f"THUMBNAILER_QUEUE_SCHEMA is {configured}, but this library's jobs are in "
            f"{row['queue_schema']}."
        )
