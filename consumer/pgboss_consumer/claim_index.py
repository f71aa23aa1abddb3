"""A queue's indexes: one by which its groups take turns, and one of its running jobs."""

import psycopg
import structlog
from psycopg import sql

from .database import Connection, fetch_all
from .errors import describe
from .statements import compose

# Without the index, turns are taken among this many of the oldest jobs and of the newest.
END_SIZE = 200
WITHOUT_INDEX = (
    f"Claims are slower, and only the {END_SIZE} oldest and {END_SIZE} newest waiting jobs of a "
    "priority take turns or can be moved to the front."
)
# A concurrent build keeps no one waiting, but itself waits for every older transaction.
LOCK_TIMEOUT = "20s"

log = structlog.get_logger()


async def has_claim_index(connection: Connection, schema: str, queue: str) -> bool:
    return await _is_valid(connection, schema, f"turns_{queue}")


async def add_claim_index(connection: Connection, schema: str, queue: str) -> None:
    """Index the queue, or log the statements if we cannot do that now.

    Run this outside a transaction, and in one process at a time.
    """
    if not (statements := await claim_index_statements(connection, schema, queue)):
        return
    try:
        await connection.execute(f"SET lock_timeout = '{LOCK_TIMEOUT}'")
        for statement in statements:
            await connection.execute(statement)
    except (psycopg.errors.InsufficientPrivilege, psycopg.OperationalError) as error:
        log.warning(
            "claim index is missing",
            advice=f"{WITHOUT_INDEX} Have the job table's owner run these statements, one by one.",
            cause=describe(error),
            statements=statements,
        )


async def claim_index_statements(connection: Connection, schema: str, queue: str) -> list[str]:
    """Those that build what is missing, and drop what is half built or superseded."""
    query = sql.SQL("SELECT table_name FROM {} WHERE name = %s")
    [row] = await fetch_all(connection, query.format(sql.Identifier(schema, "queue")), [queue])
    table = sql.Identifier(schema, row["table_name"]).as_string()
    indexes = {
        f"turns_{queue}": (" ".join(compose("index_columns").split()), compose("waiting")),
        # Without this one, each look for silent jobs reads all the waiting ones too.
        f"running_{queue}": ("state", "state = 'active'"),
    }
    statements = []
    for name, (columns, condition) in indexes.items():
        if not await _is_valid(connection, schema, name):
            statements += [
                *await _drop_if_exists(connection, schema, name),
                f"CREATE INDEX CONCURRENTLY {sql.Identifier(name).as_string()} ON {table} "
                f"({columns}) WHERE name = {sql.quote(queue)} AND {condition}",
            ]
    return statements + await _drop_if_exists(connection, schema, f"claims_{queue}")


async def _is_valid(connection: Connection, schema: str, name: str) -> bool:
    query = "SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid"
    return bool(await fetch_all(connection, query, [sql.Identifier(schema, name).as_string()]))


async def _drop_if_exists(connection: Connection, schema: str, name: str) -> list[str]:
    index = sql.Identifier(schema, name).as_string()
    exists = await fetch_all(connection, "SELECT WHERE to_regclass(%s) IS NOT NULL", [index])
    return [f"DROP INDEX CONCURRENTLY {index}"] if exists else []
