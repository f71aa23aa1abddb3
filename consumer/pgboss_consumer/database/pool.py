"""A pool of connections with time limits, and the retrying of transactions."""

import asyncio
import select
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from typing import Any, Self, TypeVar

import psycopg
import structlog
from psycopg.errors import IdleInTransactionSessionTimeout, LockNotAvailable, ReadOnlySqlTransaction
from psycopg_pool import AsyncConnectionPool, PoolTimeout

from ..errors import describe
from .connection import (
    PING_TIMEOUT,
    Connection,
    Parameters,
    Row,
    TimeLimit,
    connection_arguments,
)

Result = TypeVar("Result")

CHECKOUT_TIMEOUT = 2
# How long a connection may be held. This is longer than the server's own limits, so that those act
# first.
HOLD_TIMEOUT = 15
MAX_RETRY_PAUSE = 2

SESSION = {
    "statement_timeout": "10s",
    "lock_timeout": "2s",
    # This frees our locks if this process is frozen while it holds them.
    "idle_in_transaction_session_timeout": "10s",
    # Our checks rely on each statement seeing what committed while we waited for a lock.
    "default_transaction_isolation": "read committed",
}
SET_ALL = "SELECT set_config(k, v, %s) FROM unnest(%s::text[], %s::text[]) setting(k, v)"
TRANSIENT = (psycopg.OperationalError, IdleInTransactionSessionTimeout, ReadOnlySqlTransaction)

log = structlog.get_logger()


class PooledConnection(Connection):
    """A cursor that repeats its query need not work out again how to convert the values. So we keep
    one for each of the two statements that a worker runs by turns.
    """

    @cached_property
    def reading_cursor(self) -> psycopg.AsyncCursor[Row]:
        return self.cursor(binary=True)

    @cached_property
    def writing_cursor(self) -> psycopg.AsyncCursor[Row]:
        return self.cursor(binary=True)


class Pool:
    """Writable autocommit connections, which are replaced when they go silent or read-only."""

    def __init__(
        self,
        url: str,
        size: int,
        *,
        max_transactions: int,
        settings: Mapping[str, str],
        settings_for_long_work: Mapping[str, str],
    ) -> None:
        """Long work is a transaction that asks for more time than `HOLD_TIMEOUT`."""
        self.url = url
        self._settings = {**SESSION, **settings}
        self._settings_for_long_work = settings_for_long_work
        self._transactions = asyncio.Semaphore(max_transactions)
        self._connect_error: psycopg.Error | None = None
        self._pool: AsyncConnectionPool[PooledConnection] = AsyncConnectionPool(
            connection_class=self._connection_class(),
            kwargs=connection_arguments(url),
            min_size=1,
            max_size=size,
            open=False,
            configure=self._configure,
            timeout=CHECKOUT_TIMEOUT,
            # The pool's own reconnecting backs off for minutes. Giving up lets the next request try
            # at once.
            reconnect_timeout=1,
        )

    async def __aenter__(self) -> Self:
        await self._pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close(timeout=1)

    @asynccontextmanager
    async def connection(self, timeout: float = HOLD_TIMEOUT) -> AsyncIterator[PooledConnection]:
        task = asyncio.current_task()
        cancellations = task and task.cancelling()
        connection = await self._check_out()
        try:
            # On Python 3.11 the pool swallows a cancellation that arrives just as a connection
            # becomes free.
            if task and task.cancelling() != cancellations:
                raise asyncio.CancelledError
            with TimeLimit(connection, timeout):
                yield connection
        except ReadOnlySqlTransaction:
            await connection.close()
            raise
        finally:
            is_lost = connection.closed
            await self._pool.putconn(connection)
            # The other connections lead to the same server by the same path, so they are suspect
            # too.
            if is_lost:
                await self._pool.drain()

    @asynccontextmanager
    async def transaction(self, timeout: float = HOLD_TIMEOUT) -> AsyncIterator[Connection]:
        """Past `max_transactions` this waits, without holding a connection meanwhile."""
        async with (
            self._transactions,
            self.connection(timeout) as connection,
            AsyncExitStack() as stack,
        ):
            with TimeLimit(connection, PING_TIMEOUT):
                await stack.enter_async_context(connection.transaction())
                if timeout > HOLD_TIMEOUT:
                    settings = {
                        **self._settings_for_long_work,
                        "statement_timeout": f"{timeout:.0f}s",
                    }
                    await connection.execute(
                        SET_ALL, [True, list(settings), list(settings.values())]
                    )
            yield connection

    async def fetch(
        self, query: str, parameters: Parameters = None, timeout: float = HOLD_TIMEOUT
    ) -> list[Row]:
        async with self.connection(timeout) as connection:
            return await (await connection.reading_cursor.execute(query, parameters)).fetchall()

    async def _check_out(self) -> PooledConnection:
        try:
            while _was_dropped(connection := await self._pool.getconn()):
                await connection.close()
                await self._pool.putconn(connection)
        except PoolTimeout:
            if self._connect_error:
                raise psycopg.OperationalError(str(self._connect_error)) from None
            raise
        return connection

    def _connection_class(self) -> type[PooledConnection]:
        """Return a connection class that records why connecting failed. The pool reports only a
        timeout.
        """
        pool = self

        class Reporting(PooledConnection):
            @classmethod
            async def connect(cls, *arguments: Any, **options: Any) -> Self:
                try:
                    return await super().connect(*arguments, **options)
                except psycopg.Error as error:
                    pool._connect_error = error
                    raise

        return Reporting

    async def _configure(self, connection: Connection) -> None:
        self._connect_error = None
        with TimeLimit(connection, PING_TIMEOUT):
            settings = self._settings
            await connection.execute(SET_ALL, [False, list(settings), list(settings.values())])


async def with_retries(transaction: Callable[[], Awaitable[Result]]) -> Result:
    """Repeat a transaction through deadlocks and outages, until the caller is cancelled."""
    pause = 0.05
    while True:
        try:
            return await transaction()
        except LockNotAvailable:
            # Someone else may hold that lock for a long time, so the caller should get on with
            # other work.
            raise
        except TRANSIENT as error:
            log.warning("transaction will be retried", cause=describe(error))
        await asyncio.sleep(pause)
        pause = min(pause * 2, MAX_RETRY_PAUSE)


def _was_dropped(connection: Connection) -> bool:
    """An idle connection has nothing to read, unless the server has closed it."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))
