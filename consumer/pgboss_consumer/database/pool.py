import asyncio
import select
from collections.abc import AsyncIterator, Awaitable, Callable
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
    fetch_all,
)

Result = TypeVar("Result")

CHECKOUT_TIMEOUT = 2
# How long a connection may be held. Longer than the server's own limits, which act first.
HOLD_TIMEOUT = 15
MAX_RETRY_PAUSE = 2

SESSION = {
    "statement_timeout": "10s",
    "lock_timeout": "2s",
    # Frees our locks if this process is frozen while it holds them.
    "idle_in_transaction_session_timeout": "10s",
    # Our checks rely on each statement seeing what committed while we waited for a lock.
    "default_transaction_isolation": "read committed",
    "jit": "off",
    # Plans are cached, and one made while a table was empty would scan it after a burst.
    "enable_seqscan": "off",
}
FOR_LONG_WORK = """
SELECT set_config('statement_timeout', %s, true), set_config('enable_seqscan', 'on', true),
  set_config('enable_sort', 'on', true), set_config('plan_cache_mode', 'force_custom_plan', true)
"""
TRANSIENT = (psycopg.OperationalError, IdleInTransactionSessionTimeout, ReadOnlySqlTransaction)

log = structlog.get_logger()


class PooledConnection(Connection):
    @cached_property
    def kept_cursor(self) -> psycopg.AsyncCursor[Row]:
        """A cursor that repeats its query need not work out again how to convert the values."""
        return self.cursor(binary=True)


class Pool:
    """Writable autocommit connections, of which transactions may hold only half."""

    def __init__(self, url: str, size: int, **session: str) -> None:
        self.url = url
        self._session = SESSION | session
        self._writers = asyncio.Semaphore(max(1, size // 2))
        self._connect_error: psycopg.Error | None = None
        self._pool: AsyncConnectionPool[PooledConnection] = AsyncConnectionPool(
            connection_class=self._connection_class(),
            kwargs=connection_arguments(url),
            min_size=1,
            max_size=size,
            open=False,
            configure=self._configure,
            timeout=CHECKOUT_TIMEOUT,
            # Its retries back off for minutes. Giving up lets the next request try at once.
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
            # On Python 3.11 the pool swallows a cancel that comes just as a connection does.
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
            if is_lost:  # the others lead to the same server, by the same path
                await self._pool.drain()

    @asynccontextmanager
    async def transaction(self, timeout: float = HOLD_TIMEOUT) -> AsyncIterator[Connection]:
        """Writers wait here, not on a lock with a connection in hand, so reads always get one."""
        async with self._writers, self.connection(timeout) as connection, AsyncExitStack() as stack:
            with TimeLimit(connection, PING_TIMEOUT):
                await stack.enter_async_context(connection.transaction())
                if timeout > HOLD_TIMEOUT:
                    await connection.execute(FOR_LONG_WORK, [f"{timeout:.0f}s"])
            yield connection

    async def fetch(
        self, query: str, parameters: Parameters = None, timeout: float = HOLD_TIMEOUT
    ) -> list[Row]:
        async with self.connection(timeout) as connection:
            return await (await connection.kept_cursor.execute(query, parameters)).fetchall()

    async def check(self) -> None:
        """Raise unless the server answers and takes writes."""
        async with self.connection(PING_TIMEOUT) as connection:
            [row] = await fetch_all(connection, "SHOW transaction_read_only")
            if row["transaction_read_only"] == "on":
                raise ReadOnlySqlTransaction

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
        """One that notes why it cannot connect, as the pool says only that time ran out."""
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
            await connection.execute(
                "SELECT set_config(k, v, false) FROM unnest(%s::text[], %s::text[]) setting(k, v)",
                [list(self._session), list(self._session.values())],
            )


async def with_retries(transaction: Callable[[], Awaitable[Result]]) -> Result:
    """Repeat a transaction through deadlocks and outages, until the caller is cancelled."""
    pause = 0.05
    while True:
        try:
            return await transaction()
        except LockNotAvailable:
            raise  # a lock can be held for as long as someone else likes, and other work waits
        except TRANSIENT as error:
            log.warning("transaction will be retried", cause=describe(error))
        await asyncio.sleep(pause)
        pause = min(pause * 2, MAX_RETRY_PAUSE)


def _was_dropped(connection: Connection) -> bool:
    """An idle connection has nothing to read, unless the server has said goodbye."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))
