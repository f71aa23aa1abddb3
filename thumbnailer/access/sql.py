"""Access rules that live in PostgreSQL."""

from collections.abc import Sequence

import psycopg

from pgboss_consumer import describe
from pgboss_consumer.database import Connection, Pool

from ..database.checks import require_function
from ..errors import Unavailable

CONFLICTS = (psycopg.errors.DeadlockDetected, psycopg.errors.LockNotAvailable)


class GrantsAccess:
    """Our own table, kept by `grant_view` and `revoke_view`."""

    _query = """
        SELECT document_id AS id FROM thumbnailer.grants
        WHERE subject = %(subject)s AND document_id = ANY (%(ids)s::text[])"""

    def __init__(self, pool: Pool, timeout: float) -> None:
        self._pool = pool
        self._timeout = timeout

    async def viewable(
        self, subject: str, ids: Sequence[str], connection: Connection | None = None
    ) -> set[str]:
        parameters = {"subject": subject, "ids": list(ids)}
        try:
            if connection:
                rows = await (await connection.execute(self._query, parameters)).fetchall()
            else:
                rows = await self._pool.fetch(self._query, parameters, self._timeout)
        except psycopg.Error as error:
            if connection and (connection.broken or isinstance(error, CONFLICTS)):
                raise  # the caller's transaction failed, and it can run that again
            raise Unavailable(f"Permissions cannot be checked: {describe(error)}.") from None
        return {row["id"] for row in rows} & set(ids)

    async def check(self) -> None:
        await self.viewable("thumbnailer-probe", [])

    async def close(self) -> None:
        """The pool is not ours to close."""


class FunctionAccess(GrantsAccess):
    """An application's `function(subject text, ids text[]) RETURNS SETOF text`."""

    def __init__(self, pool: Pool, timeout: float, function: str) -> None:
        super().__init__(pool, timeout)
        self._function = function
        self._query = f"SELECT id::text FROM {function}(%(subject)s::text, %(ids)s::text[]) f(id)"

    async def check(self) -> None:
        signature = f"{self._function}(text, text[])"
        await require_function(self._pool, signature, "THUMBNAILER_ACCESS_FUNCTION")
        await super().check()
