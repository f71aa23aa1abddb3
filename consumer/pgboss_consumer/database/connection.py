"""Single connections: making one, giving up on a silent one, and listening on one."""

import asyncio
import os
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg
import structlog
from psycopg import sql
from psycopg.abc import QueryNoTemplate
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row

from ..errors import describe

Row = dict[str, Any]
Connection = psycopg.AsyncConnection[Row]
Parameters = Mapping[str, object] | Sequence[object] | None

RECONNECT_DELAY = 1
PING_INTERVAL = 2
# This is the time allowed for a statement that costs the server nothing.
PING_TIMEOUT = 4

# The URL may override these. The TCP settings find a vanished server within half a minute.
DEFAULTS = {
    "fallback_application_name": Path(sys.argv[0]).name,
    "client_encoding": "utf8",
    "target_session_attrs": "read-write",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}

log = structlog.get_logger()


def connection_arguments(url: str) -> dict[str, Any]:
    return DEFAULTS | conninfo_to_dict(url) | {"autocommit": True, "row_factory": dict_row}


async def connect(url: str) -> Connection:
    """Open a connection outside any pool, with no time limits."""
    return await Connection.connect(**connection_arguments(url))


async def fetch_all(
    connection: Connection, query: QueryNoTemplate, parameters: Parameters = None
) -> list[Row]:
    return await (await connection.execute(query, parameters, binary=True)).fetchall()


class TimeLimit:
    """Closes the socket when time is up. Cancelling the query would wait for the same silent
    server.
    """

    def __init__(self, connection: Connection, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, _disconnect, connection)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()


async def listen(
    url: str, channels: Sequence[str], on_notice: Callable[[str | None], None]
) -> None:
    """Pass on each notification's payload until cancelled. None means that some may have been
    missed.
    """
    statement = sql.SQL("; ").join(
        sql.SQL("LISTEN {}").format(sql.Identifier(channel)) for channel in channels
    )

    async def ping(connection: Connection) -> None:
        # TCP keepalives are not enough, because a proxy answers them even when it has lost the
        # server.
        with TimeLimit(connection, PING_TIMEOUT):
            await connection.execute(statement, prepare=False)

    while True:
        try:
            async with await connect(url) as connection:
                await ping(connection)
                on_notice(None)
                while True:
                    async for notice in connection.notifies(timeout=PING_INTERVAL):
                        on_notice(notice.payload)
                    await ping(connection)
        except psycopg.Error as error:
            log.warning("listener disconnected", cause=describe(error))
        await asyncio.sleep(RECONNECT_DELAY)


def _disconnect(connection: Connection) -> None:
    with (
        suppress(OSError, psycopg.Error),
        socket.socket(fileno=os.dup(connection.fileno())) as copy,
    ):
        copy.shutdown(socket.SHUT_RDWR)
