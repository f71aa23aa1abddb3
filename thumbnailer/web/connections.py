"""Accepts connections, and keeps idle ones from taking every file descriptor."""

import asyncio
import math
import resource
import socket
import time
from contextlib import suppress
from weakref import WeakKeyDictionary

import structlog
from aiohttp import web

from ..database import describe

# The database, the renderer and uploads keep this many descriptors, or a quarter of the limit if
# that is more.
RESERVED_DESCRIPTORS = 64
# A connection that has been idle for less than this may have a request on its way.
MIN_IDLE_SECONDS = 1
FULL_PAUSE = 0.1
WARNING_INTERVAL = 60

log = structlog.get_logger()


class Connections:
    """asyncio's own server would accept connections until no descriptor is left, and then log every
    attempt.
    """

    def __init__(self) -> None:
        self._idle_since = WeakKeyDictionary[asyncio.BaseTransport, float]()
        self._starting: set[asyncio.Task[None]] = set()
        self._warned_at = -math.inf

    def set_busy(self, transport: asyncio.BaseTransport | None, is_busy: bool) -> None:
        if transport:
            self._idle_since[transport] = math.inf if is_busy else time.monotonic()

    async def accept(self, listener: socket.socket, server: web.Server) -> None:
        """Serve until cancelled."""
        listener.setblocking(False)
        while True:
            await self._make_room(server)
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError as error:
                await self._pause(describe(error))
                continue
            # We do not wait for it, or a busy event loop would accept only one connection in each
            # turn.
            self._starting.add(task := asyncio.create_task(self._start(client, server)))
            task.add_done_callback(self._starting.remove)

    async def _start(self, client: socket.socket, server: web.Server) -> None:
        with suppress(OSError):  # The client may have gone already.
            transport, _ = await asyncio.get_running_loop().connect_accepted_socket(server, client)
            self._idle_since.setdefault(transport, time.monotonic())

    async def _make_room(self, server: web.Server) -> None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        most = max(limit - max(RESERVED_DESCRIPTORS, limit // 4), limit // 4)
        while 0 < most <= len(server.connections) + len(self._starting):
            open_ones = [handler.transport for handler in server.connections if handler.transport]
            if len(open_ones) + len(self._starting) < most:
                return
            since = {
                transport: self._idle_since.get(transport, math.inf) for transport in open_ones
            }
            idlest = min(since, key=since.__getitem__, default=None)
            if idlest and since[idlest] < time.monotonic() - MIN_IDLE_SECONDS:
                idlest.abort()
                await asyncio.sleep(0)  # This lets the event loop close the connection.
            else:
                await self._pause(f"{most} are open, and `ulimit -n` leaves no room for more")

    async def _pause(self, cause: str) -> None:
        if time.monotonic() > self._warned_at + WARNING_INTERVAL:
            self._warned_at = time.monotonic()
            log.warning("new connections must wait", cause=cause)
        await asyncio.sleep(FULL_PAUSE)
