"""What we need of a database that is not ours."""

import psycopg

from pgboss_consumer.database import Pool

from ..errors import ConfigurationError


async def require_function(pool: Pool, signature: str, setting: str) -> None:
    query = "SELECT has_function_privilege(to_regprocedure(%(signature)s), 'EXECUTE') AS usable"
    try:
        [row] = await pool.fetch(query, {"signature": signature})
    except psycopg.errors.InsufficientPrivilege:
        row = {"usable": False}
    if not row["usable"]:
        raise ConfigurationError(f"{setting}: {signature} is missing, or not granted to us.")
