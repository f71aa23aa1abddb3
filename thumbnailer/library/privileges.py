"""Finds the privileges that our role lacks in the database."""

from pathlib import Path

from ..database import Connection, fetch_all, load_queries

QUERIES = load_queries(Path(__file__).with_name("privileges.sql"))


async def missing_privileges(
    connection: Connection, queue_schema: str, *, to_migrate: bool
) -> list[str]:
    """Return each one in the form `PRIVILEGE on object`."""
    parameters = {"queue_schema": queue_schema, "to_migrate": to_migrate}
    rows = await fetch_all(connection, QUERIES["missing"], parameters)
    return [f"{row['privileges']} on {row['object']}" for row in rows]
