"""When an engine starts, is replaced and closes. Every kind of engine runs under one of these."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Container
from contextlib import asynccontextmanager, suppress
from typing import Generic

from ..errors import ErrorCode, RenderError, SetupError
from .interface import AnyChild, Engine
from .spares import Spares
from .warmth import Warmth

# Warming up adds to the work for a document, so it waits until no more seem to be coming.
QUIET_TIME = 0.15
# Ending a finished child takes CPU that storing its cover can use first.
TEARDOWN_DELAY = 0.02


class Supervisor(Generic[AnyChild]):
    def __init__(
        self,
        new_engine: Callable[[], Engine[AnyChild]],
        idle_timeout: float,
        *,
        max_documents: float = math.inf,
        warmed: Container[str] = (),
        on_start: Callable[[str], None] = lambda reason: None,
    ) -> None:
        self._new_engine = new_engine
        self._idle_timeout = idle_timeout
        self._max_documents = max_documents
        self._warmth = Warmth(warmed, idle_timeout)
        self._on_start = on_start
        self._running: Spares[AnyChild] | None = None
        # Starting and closing belong to no caller: a cancel must not leave either half done.
        self._change: asyncio.Task[None] | None = None
        self._idling: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
        self._users = 0
        self._unused = asyncio.Event()
        self._unused.set()

    @property
    def has_spare(self) -> bool:
        return bool(self._running and self._running.has_spare)

    @asynccontextmanager
    async def child(self, format: str | None = None) -> AsyncIterator[AnyChild]:
        """Lend a child that no document has touched, and end it afterwards."""
        self._warmth.note_use(format)
        try:
            spares, child = await self._take(format)
        except SetupError:
            raise
        except RenderError:
            # The engine failed before it saw this document, so the document is blameless.
            spares, child = await self._take(format)
        delay = 0.0
        try:
            yield child
            delay = TEARDOWN_DELAY
        finally:
            spares.discard(child, delay)
            self._leave()

    async def make_ready(self, format: str | None = None) -> None:
        """Start the engine and a child if need be, or raise why that cannot be done."""
        spares = await self._enter()
        try:
            await spares.make_ready(format)
        finally:
            self._leave()

    async def close(self) -> None:
        self._stop_idling()
        await self._replace(start=False)

    async def _take(self, format: str | None) -> tuple[Spares[AnyChild], AnyChild]:
        spares = await self._enter()
        try:
            return spares, await spares.take(format)
        except BaseException:
            self._leave()
            raise

    async def _enter(self) -> Spares[AnyChild]:
        async with self._turn:
            self._stop_idling()
            try:
                await self._settled()
                if not self._is_usable():
                    if self._running and self._running.engine.is_alive:
                        await self._unused.wait()
                        self._stop_idling()
                    await self._replace(start=True)
                if not self._running:
                    raise RenderError(ErrorCode.CRASHED, "The renderer was closed.")
            except BaseException:
                self._start_idling()
                raise
            self._stop_idling()
            self._users += 1
            self._unused.clear()
            return self._running

    def _leave(self) -> None:
        self._users -= 1
        self._start_idling()

    def _is_usable(self) -> bool:
        running = self._running
        return bool(running and running.engine.is_alive and not running.is_spent)

    async def _settled(self) -> None:
        if self._change and not self._change.done():
            await asyncio.wait([self._change])

    async def _replace(self, *, start: bool) -> None:
        async def change(old: Spares[AnyChild] | None) -> None:
            reason = "needed" if not old else "recycled" if old.engine.is_alive else "crashed"
            if old:
                await old.close()
            if start:
                self._running = Spares(await self._started_engine(), self._max_documents)
                self._on_start(reason)

        await self._settled()
        old, self._running = self._running, None
        self._change = asyncio.create_task(change(old))
        self._change.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(self._change)

    async def _started_engine(self) -> Engine[AnyChild]:
        engine = self._new_engine()
        try:
            await engine.start()
        except BaseException as error:
            await engine.close()
            if isinstance(error, OSError):  # no memory, descriptors or temporary space
                raise SetupError(f"A process cannot be started: {error.strerror}.") from None
            raise
        return engine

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
            async with asyncio.timeout(self._idle_timeout):
                await asyncio.sleep(QUIET_TIME)
                if self._running and self._is_usable():
                    await self._running.warm_up(self._warmth.wanted())
                await asyncio.Future()
        await self._replace(start=False)
