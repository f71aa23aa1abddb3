"""Receives request bodies into temporary files."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from ..errors import Unavailable
from ..render.temporary import TemporaryCopy
from .responses import HttpError, invalid

# Uploads share this many times the size limit. Only bytes that have arrived count, so a slow upload
# keeps no other waiting.
ROOM_IN_LARGEST_FILES = 7
STALL_TIMEOUT = 30
CHUNK_BYTES = 2**18


async def defer_100_continue(_: web.Request) -> None:
    """Do nothing. By default aiohttp would ask for the body before we have checked the token and
    the size.
    """


class Uploads:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._files: list[TemporaryCopy] = []
        self._one_ended = asyncio.Event()

    @asynccontextmanager
    async def received(self, request: web.Request) -> AsyncIterator[TemporaryCopy]:
        # We refuse compression, because aiohttp takes a compressed body that is cut short for a
        # whole one.
        is_compressed = request.headers.get("Content-Encoding", "identity").lower() != "identity"
        if is_compressed or request.content_type == "multipart/form-data":
            raise invalid(
                "body", "must be the file's own bytes, not a form and not compressed", 415
            )
        with TemporaryCopy(self._limit) as file:
            file.expect(request.content_length or 0)
            if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
                request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            self._files.append(file)
            try:
                while chunk := await _next_chunk(request):
                    await self._wait_for_room(file, len(chunk))
                    file.write(chunk)
                yield file
            finally:
                self._files.remove(file)
                self._one_ended.set()

    async def _wait_for_room(self, file: TemporaryCopy, more: int) -> None:
        """A small file never waits. Neither does the oldest upload, or all could end up waiting for
        each other.
        """
        room = ROOM_IN_LARGEST_FILES * self._limit
        while (
            file.size + more > CHUNK_BYTES
            and file is not self._files[0]
            and sum(other.size for other in self._files[1:]) + more > room
        ):
            self._one_ended.clear()
            try:
                await asyncio.wait_for(self._one_ended.wait(), STALL_TIMEOUT)
            except TimeoutError:
                raise Unavailable("Too many large uploads are under way.") from None


async def _next_chunk(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(STALL_TIMEOUT):
            return await request.content.read(CHUNK_BYTES)
    except TimeoutError:
        raise HttpError(408, "stalled", f"No data came for {STALL_TIMEOUT} s.") from None
