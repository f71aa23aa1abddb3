import asyncio
from collections.abc import Callable

import psycopg
import structlog
from psycopg import sql

from ..errors import describe
from .pool import connect

RECONNECT_DELAY = 1

log = structlog.get_logger()


async def listen(url: str, channel: str, on_notice: Callable[[str | None], None]) -> None:
    """Pass on each payload until cancelled. None means that some may have been missed."""
    while True:
        try:
            async with await connect(url) as connection:
                await connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
                on_notice(None)
                async for notice in connection.notifies():
                    on_notice(notice.payload)
        except psycopg.Error as error:
            log.warning("listener disconnected", channel=channel, error=describe(error))
        await asyncio.sleep(RECONNECT_DELAY)
