import asyncio
import os
import select
import socket
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

Row = dict[str, Any]
Connection = psycopg.AsyncConnection[Row]
Parameters = Mapping[str, object] | None

CHECKOUT_TIMEOUT = 2
# How long a connection may be held. Longer than the server's own limits, which act first.
HOLD_TIMEOUT = 15

# The URL may override these. The TCP settings find a vanished server within half a minute.
DEFAULTS = {
    "fallback_application_name": Path(sys.argv[0]).name,
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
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


async def connect(url: str) -> Connection:
    """A connection of its own, with no time limits."""
    return await Connection.connect(**_arguments(url))


class Pool:
    """Autocommit connections, of which transactions may hold only half."""

    def __init__(self, url: str, size: int, **session: str) -> None:
        self.url = url
        self._session = SESSION | session
        self._writers = asyncio.Semaphore(max(1, size // 2))
        self._pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            kwargs=_arguments(url),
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
    async def connection(self, timeout: float = HOLD_TIMEOUT) -> AsyncIterator[Connection]:
        task = asyncio.current_task()
        cancellations = task and task.cancelling()
        while _was_dropped(connection := await self._pool.getconn()):
            await connection.close()
            await self._pool.putconn(connection)
        watchdog = asyncio.get_running_loop().call_later(timeout, _sever, connection)
        try:
            # On Python 3.11 the pool swallows a cancel that comes just as a connection does.
            if task and task.cancelling() != cancellations:
                raise asyncio.CancelledError
            yield connection
        finally:
            watchdog.cancel()
            await self._pool.putconn(connection)

    @asynccontextmanager
    async def transaction(self, timeout: float = HOLD_TIMEOUT) -> AsyncIterator[Connection]:
        """Writers wait here, not on a lock with a connection in hand, so reads always get one."""
        async with self._writers, self.connection(timeout) as connection, connection.transaction():
            if timeout > HOLD_TIMEOUT:
                await connection.execute(FOR_LONG_WORK, [f"{timeout:.0f}s"])
            yield connection

    async def fetch(
        self, query: str, parameters: Parameters = None, timeout: float = HOLD_TIMEOUT
    ) -> list[Row]:
        async with self.connection(timeout) as connection:
            return await (await connection.execute(query, parameters, binary=True)).fetchall()

    async def _configure(self, connection: Connection) -> None:
        await connection.execute(
            "SELECT set_config(k, v, false) FROM unnest(%s::text[], %s::text[]) setting(k, v)",
            [list(self._session), list(self._session.values())],
        )


def _arguments(url: str) -> dict[str, Any]:
    return DEFAULTS | conninfo_to_dict(url) | {"autocommit": True, "row_factory": dict_row}


def _was_dropped(connection: Connection) -> bool:
    """An idle connection has nothing to read, unless the server has said goodbye."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))


def _sever(connection: Connection) -> None:
    """Fail the query now. Cancelling it would wait for the very server that does not answer."""
    with (
        suppress(OSError, psycopg.Error),
        socket.socket(fileno=os.dup(connection.fileno())) as copy,
    ):
        copy.shutdown(socket.SHUT_RDWR)
