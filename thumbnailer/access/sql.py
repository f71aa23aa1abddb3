"""Access rules that live in PostgreSQL."""

import asyncio
from collections.abc import Sequence

import psycopg

from ..database import Connection, DocumentPool, Row, describe, fetch_all
from ..database.checks import require_function
from ..errors import Unavailable
from .interface import PROBE_NAME

CONFLICTS = (psycopg.errors.DeadlockDetected, psycopg.errors.LockNotAvailable)
# The server gets this long to act on a cancel, before we take its connection for dead.
CANCEL_GRACE = 1


class GrantsAccess:
    """Decides by our own table, which `grant_view` and `revoke_view` change."""

    _query = """
        SELECT document_id AS id FROM thumbnailer.grants
        WHERE subject = %(subject)s AND document_id = ANY (%(ids)s::text[])"""

    def __init__(self, pool: DocumentPool, timeout: float) -> None:
        self._pool = pool
        self._timeout = timeout

    async def viewable(
        self, subject: str, ids: Sequence[str], connection: Connection | None = None
    ) -> set[str]:
        parameters = {"subject": subject, "ids": list(ids)}
        try:
            if connection:
                rows = await self._ask_in_transaction(connection, parameters)
            else:
                async with self._pool.connection(self._timeout + CANCEL_GRACE) as own:
                    rows = await self._ask(own, parameters)
        except TimeoutError:
            message = f"Permissions cannot be checked: no answer in {self._timeout:g} s."
            raise Unavailable(message) from None
        except psycopg.Error as error:
            if connection and (connection.closed or isinstance(error, CONFLICTS)):
                raise  # The caller's transaction failed, and the caller can run it again.
            # A connection error names the server, which callers of the API must not learn.
            reason = describe(error) if error.sqlstate else "the database is not available"
            message = f"Permissions cannot be checked: {reason}."
            raise Unavailable(message, cause=describe(error)) from None
        return {row["id"] for row in rows} & set(ids)

    async def check(self) -> None:
        await self.viewable(PROBE_NAME, [])

    async def close(self) -> None:
        """The pool is not ours to close."""

    async def _ask(self, connection: Connection, parameters: Row) -> list[Row]:
        async with asyncio.timeout(self._timeout):
            return await fetch_all(connection, self._query, parameters)

    async def _ask_in_transaction(self, connection: Connection, parameters: Row) -> list[Row]:
        return await self._ask(connection, parameters)


class FunctionAccess(GrantsAccess):
    """Decides by an application's `function(subject text, ids text[]) RETURNS SETOF text`."""

    def __init__(self, pool: DocumentPool, timeout: float, function: str) -> None:
        super().__init__(pool, timeout)
        self._function = function
        self._query = f"SELECT id::text FROM {function}(%(subject)s::text, %(ids)s::text[]) f(id)"

    async def check(self) -> None:
        signature = f"{self._function}(text, text[])"
        await require_function(self._pool, signature, "THUMBNAILER_ACCESS_FUNCTION")
        await super().check()

    async def _ask_in_transaction(self, connection: Connection, parameters: Row) -> list[Row]:
        # With this savepoint, an error in the function does not abort the caller's transaction.
        async with connection.transaction():
            return await self._ask(connection, parameters)
