import psycopg

from pgboss_consumer import describe
from pgboss_consumer.database import Pool, Row

from ...database.checks import require_function
from ...errors import ConfigurationError, Unavailable
from .store import IsWanted, Listing, SourceMissing, Target, everything

READ_TIMEOUT = 60


class FunctionStore:
    """An application's `function(key text) RETURNS bytea`, which gives NULL for no such key."""

    stall_timeout = READ_TIMEOUT  # the file comes as one value
    has_ranges = False

    def __init__(self, pool: Pool, function: str) -> None:
        self._pool = pool
        self._function = function

    async def check(self) -> None:
        await require_function(self._pool, f"{self._function}(text)", "THUMBNAILER_SOURCE_STORE")
        await self._read(None, 0)  # a made-up key could be one that the function rejects

    async def copy(self, key: str, target: Target, part: range | None = None) -> None:
        row = await self._find(key, target.limit)
        target.expect(row["size"])
        target.write(row["content"])

    async def require(self, key: str) -> None:
        await self._find(key, 0)

    def list(self, prefix: str, is_wanted: IsWanted = everything) -> Listing:
        raise ConfigurationError(
            "A sql: store cannot be listed. Call thumbnailer.submit for each of your rows instead."
        )

    async def close(self) -> None:
        """The pool is not ours to close."""

    async def _find(self, key: str, limit: int) -> Row:
        row = await self._read(key, limit)
        if row is None or row["size"] is None:
            raise SourceMissing
        return row

    async def _read(self, key: str | None, limit: int) -> Row | None:
        query = f"""
            SELECT octet_length(content) AS size,
              CASE WHEN octet_length(content) <= %s THEN content END AS content
            FROM {self._function}(%s::text) content"""
        try:
            async with self._pool.transaction(READ_TIMEOUT) as connection:
                return await (await connection.execute(query, [limit, key], binary=True)).fetchone()
        except psycopg.Error as error:
            raise Unavailable(f"The store's function failed: {describe(error)}.") from None
