"""Access rules that live in PostgreSQL."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext, suppress

import psycopg
from psycopg.pq import TransactionStatus

from ..database import Connection, DocumentPool, Row, describe, fetch_all
from ..database.checks import require_function
from ..errors import Unavailable
from .interface import PROBE_NAME, Action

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
        self, subject: str, ids: Sequence[str], action: Action, connection: Connection | None = None
    ) -> set[str]:
        parameters = {"subject": subject, "ids": list(ids), "action": action}
        try:
            if connection:
                rows = await self._ask(connection, parameters)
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
        await self.viewable(PROBE_NAME, [], "thumbnail")

    async def close(self) -> None:
        """The pool is not ours to close."""

    async def _ask(self, connection: Connection, parameters: Row) -> list[Row]:
        async with asyncio.timeout(self._timeout):
            return await fetch_all(connection, self._query, parameters)


class FunctionAccess(GrantsAccess):
    """Decides by an application's `function(subject text, ids text[]) RETURNS SETOF text`, which
    may take the action as a third argument.
    """

    def __init__(self, pool: DocumentPool, timeout: float, function: str) -> None:
        super().__init__(pool, timeout)
        self._function = function
        self._has_action = f"to_regprocedure('{function}(text, text[], text)') IS NOT NULL"
        self._takes_action = False

    async def check(self) -> None:
        with suppress(psycopg.errors.InsufficientPrivilege):  # The next step explains that.
            [row] = await self._pool.fetch(f"SELECT {self._has_action} AS takes_action")
            self._takes_action = row["takes_action"]
        signature = f"{self._function}(text, text[]{', text' * self._takes_action})"
        await require_function(self._pool, signature, "THUMBNAILER_ACCESS_FUNCTION")
        await super().check()

    async def _ask(self, connection: Connection, parameters: Row) -> list[Row]:
        """The application may add or drop that argument while we run. If we missed it, a default
        could let a subject read pages. So each answer says whether we asked in the right way.
        """
        async with asyncio.timeout(self._timeout):
            tried = self._takes_action
            try:
                [row] = await self._call(connection, parameters, tried)
            except (psycopg.errors.UndefinedFunction, psycopg.errors.AmbiguousFunction):
                [row] = await fetch_all(connection, f"SELECT {self._has_action} AS takes_action")
                if row["takes_action"] == tried:
                    raise
            if row["takes_action"] != tried:
                self._takes_action = not tried
                [row] = await self._call(connection, parameters, not tried)
        return [{"id": id} for id in row["ids"]]

    async def _call(self, connection: Connection, parameters: Row, with_action: bool) -> list[Row]:
        arguments = "%(subject)s::text, %(ids)s::text[]" + ", %(action)s::text" * with_action
        query = f"""SELECT {self._has_action} AS takes_action,
            ARRAY(SELECT id::text FROM {self._function}({arguments}) f(id)) AS ids"""
        # With a savepoint, an error in the function does not abort the caller's transaction.
        is_in_transaction = connection.info.transaction_status != TransactionStatus.IDLE
        async with connection.transaction() if is_in_transaction else nullcontext():
            return await fetch_all(connection, query, parameters)
