"""When the process's one browser starts, is replaced and closes."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from ..errors import RenderError, SetupError
from ..options import RenderOptions
from ..trace import Trace
from .chromium import browser_crashed

if TYPE_CHECKING:
    from .session import Session
    from .tab import Tab

# Warming up doubles the work for a document, so it waits until no more seem to be coming.
QUIET_TIME = 0.15
# Ending a finished page takes CPU that encoding and storing its cover can use first.
TEARDOWN_DELAY = 0.03


class BrowserPool:
    def __init__(self, options: RenderOptions, on_start: Callable[[str], None]) -> None:
        self._on_start = on_start
        self._options = options
        self._session: Session | None = None
        # Launching and closing belong to no caller: a cancel must not leave either half done.
        self._change: asyncio.Task[None] | None = None
        self._idling: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
        self._users = 0
        self._unused = asyncio.Event()
        self._unused.set()

    @asynccontextmanager
    async def tab(self, engine: str, trace: Trace | None = None) -> AsyncIterator[Tab]:
        with (trace or Trace()).stage("context"):
            try:
                session, tab = await self._take(engine)
            except SetupError:
                raise
            except RenderError:
                # The browser failed before it saw this document, so the document is blameless.
                session, tab = await self._take(engine)
        delay = 0.0
        try:
            yield tab
            delay = TEARDOWN_DELAY
        finally:
            session.discard(tab, delay)
            self._leave()

    async def close(self) -> None:
        if self._idling:
            self._idling.cancel()
        await self._settled()
        await self._replace(launch=False)

    async def _take(self, engine: str) -> tuple[Session, Tab]:
        session = await self._enter()
        try:
            return session, await session.take(engine)
        except BaseException:
            self._leave()
            raise

    async def _enter(self) -> Session:
        async with self._turn:
            self._stop_idling()
            try:
                await self._settled()
                if not self._is_usable():
                    if self._session and self._session.is_alive:
                        await self._unused.wait()
                        self._stop_idling()
                    await self._replace(launch=True)
                if not self._session:
                    raise browser_crashed()
            except BaseException:
                self._start_idling()
                raise
            self._stop_idling()
            self._users += 1
            self._unused.clear()
            return self._session

    def _leave(self) -> None:
        self._users -= 1
        self._start_idling()

    def _is_usable(self) -> bool:
        session = self._session
        return bool(
            session and session.is_alive and session.documents < self._options.browser_max_documents
        )

    async def _settled(self) -> None:
        if self._change:
            with suppress(RenderError):
                await asyncio.shield(self._change)

    async def _replace(self, *, launch: bool) -> None:
        async def change(old: Session | None) -> None:
            reason = "needed" if not old else "recycled" if old.is_alive else "crashed"
            if old:
                await old.close()
            if launch:
                from .session import Session  # images and text never need its imports

                new = Session(self._options)
                try:
                    await new.start()
                except BaseException:
                    await new.close()
                    raise
                self._session = new
                self._on_start(reason)

        await self._settled()
        old, self._session = self._session, None
        self._change = asyncio.create_task(change(old))
        await asyncio.shield(self._change)

    def _start_idling(self) -> None:
        if not self._users:
            self._unused.set()
            self._stop_idling()
            self._idling = asyncio.create_task(self._idle())

    def _stop_idling(self) -> None:
        if self._idling:
            self._idling.cancel()

    async def _idle(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._options.browser_idle_timeout):
                await asyncio.sleep(QUIET_TIME)
                if self._options.keep_warm and self._session and self._is_usable():
                    await self._session.warm_up()
                await asyncio.Future()
        await self._replace(launch=False)
