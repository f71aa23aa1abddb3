"""Receives request bodies into nameless temporary files, a few at a time."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO

from aiohttp import web

from ..render.errors import file_too_large
from .problems import Problem

# The others wait unread, so temporary space is at most this many times the file limit.
AT_ONCE = 8
STALL_TIMEOUT = 30
CHUNK_BYTES = 2**18


async def hold_continue(_: web.Request) -> None:
    """aiohttp would ask for the body before we have checked the token and the size."""


class Uploads:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._slots = asyncio.Semaphore(AT_ONCE)

    @asynccontextmanager
    async def received(self, request: web.Request) -> AsyncIterator[IO[bytes]]:
        self._check_size(request.content_length or 0)
        # aiohttp takes a compressed body that is cut short for a whole one.
        is_compressed = request.headers.get("Content-Encoding", "identity").lower() != "identity"
        if is_compressed or request.content_type == "multipart/form-data":
            raise Problem(
                415,
                "invalid",
                "`body` must be the file as it is: no form, no encoding.",
                field="body",
            )
        async with self._slots:
            if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
                request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            with tempfile.TemporaryFile() as file:
                while chunk := await _next_chunk(request):
                    self._check_size(file.tell() + len(chunk))
                    file.write(chunk)
                yield file

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise Problem(413, "too_large", file_too_large(self._limit).message)


async def _next_chunk(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(STALL_TIMEOUT):
            return await request.content.read(CHUNK_BYTES)
    except TimeoutError:
        raise Problem(408, "stalled", f"No data came for {STALL_TIMEOUT} s.") from None
