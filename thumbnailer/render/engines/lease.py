"""Lends a document the children that it needs, for no longer than its time limit."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from ..formats.registry import FORMATS
from ..messages import Draw, Drawing, Refusal
from ..options import RenderOptions
from ..trace import Trace
from .interface import AnyChild, Engine
from .sandbox.engine import Decoder, Sandbox
from .supervisor import Supervisor

if TYPE_CHECKING:
    from .chromium.tab import Tab


class Engines:
    def __init__(
        self, options: RenderOptions, on_browser_start: Callable[[str], None] = lambda reason: None
    ) -> None:
        def chromium() -> Engine[Tab]:
            from .chromium.engine import Chromium  # images and text never need its imports

            return Chromium(options)

        self._timeout = options.timeout
        self.decoders = Supervisor(lambda: Sandbox(options), options.browser_idle_timeout)
        self.tabs = Supervisor(
            chromium,
            options.browser_idle_timeout,
            max_documents=options.browser_max_documents,
            warm_ups={name: it.warm_ups for name, it in FORMATS.items() if options.keep_warm},
            on_start=on_browser_start,
        )

    @asynccontextmanager
    async def lease(self, file: int, trace: Trace) -> AsyncIterator[Lease]:
        async with (
            self.decoders.child() as decoder,
            AsyncExitStack() as children,
            asyncio.timeout(self._timeout) as clock,
        ):
            yield Lease(self, decoder, file, children, clock, trace)

    async def check(self) -> None:
        await self.decoders.make_ready()
        await self.tabs.make_ready()

    async def close(self) -> None:
        await asyncio.gather(self.tabs.close(), self.decoders.close())


class Lease:
    def __init__(
        self,
        engines: Engines,
        decoder: Decoder,
        file: int,
        children: AsyncExitStack,
        clock: asyncio.Timeout,
        trace: Trace,
    ) -> None:
        self.decoder = decoder
        self._engines = engines
        self._file = file
        self._children = children
        self._clock = clock
        self._trace = trace
        self._tab: Tab | None = None

    async def perform(self, task: Draw) -> Drawing | Refusal:
        """Do what the decoder asks of another engine."""
        if not self._tab:
            with self._trace.stage("context"):
                self._tab = await self._take(self._engines.tabs, task.script)
        with self._trace.stage("draw"):
            result = await self._tab.draw(task, self._file)
        for line in result.console.splitlines():
            self._trace.note(f"console: {line}")
        if isinstance(result, Refusal):
            self._trace.note(result.detail)
        return result

    async def _take(self, supervisor: Supervisor[AnyChild], format: str) -> AnyChild:
        """A launch, or the wait for one, is not this document's doing, so its clock stops."""
        now = asyncio.get_running_loop().time
        time_left = (self._clock.when() or 0) - now()
        self._clock.reschedule(None)
        child = await self._children.enter_async_context(supervisor.child(format))
        self._clock.reschedule(now() + time_left)
        return child
