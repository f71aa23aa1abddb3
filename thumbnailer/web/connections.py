"""Accepts connections, and keeps idle ones from taking every file descriptor."""

import asyncio
import math
import resource
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakKeyDictionary

import structlog
from aiohttp import web

from pgboss_consumer import describe

# For the database, the renderer and uploads: at least this many, or a quarter of the limit.
RESERVED_DESCRIPTORS = 64
# A connection this new may have a request on its way.
MIN_IDLE_SECONDS = 1
FULL_PAUSE = 0.1
WARNING_INTERVAL = 60

log = structlog.get_logger()


class Connections:
    """asyncio's own server would accept until nothing works, and log every try after that."""

    def __init__(self) -> None:
        self._idle_since = WeakKeyDictionary[asyncio.BaseTransport, float]()
        self._warned_at = -math.inf

    @contextmanager
    def busy(self, request: web.Request) -> Iterator[None]:
        if transport := request.transport:
            self._idle_since.pop(transport, None)
        try:
            yield
        finally:
            if transport:
                self._idle_since[transport] = time.monotonic()

    async def accept(self, listener: socket.socket, server: web.Server) -> None:
        """Serve until cancelled."""
        loop = asyncio.get_running_loop()
        listener.setblocking(False)
        while True:
            await self._make_room(server)
            try:
                client, _ = await loop.sock_accept(listener)
            except OSError as error:
                await self._pause(describe(error))
                continue
            with suppress(OSError):  # it has left already
                transport, _ = await loop.connect_accepted_socket(server, client)
                self._idle_since[transport] = time.monotonic()

    async def _make_room(self, server: web.Server) -> None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        most = max(limit - max(RESERVED_DESCRIPTORS, limit // 4), limit // 4)
        while 0 < most <= len(server.connections):
            open_ones = [each.transport for each in server.connections if each.transport]
            if len(open_ones) < most:
                return
            idlest = min(open_ones, key=lambda it: self._idle_since.get(it, math.inf))
            if self._idle_since.get(idlest, math.inf) < time.monotonic() - MIN_IDLE_SECONDS:
                idlest.abort()
                await asyncio.sleep(0)  # for it to close
            else:
                await self._pause(f"{most} are open, all that `ulimit -n` leaves room for")

    async def _pause(self, cause: str) -> None:
        if time.monotonic() > self._warned_at + WARNING_INTERVAL:
            self._warned_at = time.monotonic()
            log.warning("new connections must wait", cause=cause)
        await asyncio.sleep(FULL_PAUSE)
