"""Lends a document the children that it needs, for no longer than its time limit."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from ..errors import NoRoom, RenderError, internal
from ..formats.registry import FORMATS, usual_format
from ..messages import Convert, Draw, FileBytes, Message, ReadRange, Refusal, TakeScreenshot, Task
from ..options import RenderOptions
from ..source import RangedFile
from ..trace import Trace
from .interface import AnyChild, Engine
from .libreoffice.converter import Converter, ConverterServer
from .libreoffice.discovery import find_library
from .sandbox.decoder import Decoder, DecoderServer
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

        self.options = options
        self.decoders = Supervisor(lambda: DecoderServer(options), options.browser_idle_timeout)
        self.converters = Supervisor(lambda: ConverterServer(options), options.browser_idle_timeout)
        self.tabs = Supervisor(
            chromium,
            options.browser_idle_timeout,
            max_documents=options.browser_max_documents,
            warmed={name for name, it in FORMATS.items() if it.is_warmed and options.keep_warm},
            on_start=on_browser_start,
        )
        self._starting: set[asyncio.Task[None]] = set()

    def expect(self, name: str) -> None:
        """Start, all at once, what a file of this name will probably need."""
        self._start(self.decoders)
        if not (format := usual_format(name)):
            return
        with suppress(RenderError):
            is_converted = format.engine == "libreoffice" and self.has_libreoffice
            if is_converted:
                self._start(self.converters)
            if is_converted or format.engine == "chromium":
                self._start(self.tabs, format.usual_script)

    @property
    def has_libreoffice(self) -> bool:
        return bool(find_library(self.options.libreoffice_path))

    @asynccontextmanager
    async def lease(self, file: int | RangedFile, trace: Trace) -> AsyncIterator[Lease]:
        async with (
            self.decoders.child() as decoder,
            AsyncExitStack() as children,
            asyncio.timeout(self.options.timeout) as clock,
        ):
            yield Lease(self, decoder, file, children, clock, trace)

    async def check(self) -> None:
        find_library(self.options.libreoffice_path)
        await self.decoders.make_ready()
        await self.tabs.make_ready()

    async def close(self) -> None:
        for task in self._starting:
            task.cancel()
        await asyncio.gather(*self._starting, return_exceptions=True)
        await asyncio.gather(self.tabs.close(), self.decoders.close(), self.converters.close())

    def _start(self, supervisor: Supervisor[AnyChild], format: str | None = None) -> None:
        async def start() -> None:
            with suppress(RenderError):  # the document that needs it will find that out
                await supervisor.make_ready(format)

        if not supervisor.has_spare:
            self._starting.add(task := asyncio.create_task(start()))
            task.add_done_callback(self._starting.discard)


class Lease:
    def __init__(
        self,
        engines: Engines,
        decoder: Decoder,
        file: int | RangedFile,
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
        self._converter: Converter | None = None

    async def perform(self, task: Task) -> Message:
        """Do what the decoder asks of another engine."""
        match task:
            case Draw():
                return await self._draw(task)
            case TakeScreenshot():
                tab = await self._own_tab(None)
                with self._trace.stage("photograph"):
                    return await tab.take_screenshot(task)
            case ReadRange():
                if not isinstance(self._file, RangedFile):
                    raise internal("a decoder asked for a range of a file that it has")
                return FileBytes(payload=await self._file.read(task.start, task.size))
            case Convert():
                return await self._convert(task)

    async def _convert(self, task: Convert) -> Message:
        if not self._engines.has_libreoffice:
            return Refusal(reason="absent")
        if not self._converter:
            with self._trace.stage("converter"):
                self._converter = await self._take(self._engines.converters, None)
        try:
            # A cover that can do without it must not be lost to it.
            async with asyncio.timeout(self._time_left() / 2 if task.is_optional else None):
                with self._trace.stage("convert"):
                    return await self._converter.convert(task, self._descriptor())
        except (RenderError, TimeoutError) as error:
            if isinstance(error, NoRoom) or not task.is_optional:
                raise
            self._converter.dismiss()
            self._trace.note(getattr(error, "cause", "converter: too slow"))
            return Refusal(reason="failed")

    async def _own_tab(self, format: str | None) -> Tab:
        if not self._tab:
            with self._trace.stage("context"):
                self._tab = await self._take(self._engines.tabs, format)
        return self._tab

    async def _draw(self, task: Draw) -> Message:
        tab = await self._own_tab(task.script)
        with self._trace.stage("draw"):
            result = await tab.draw(task, self._descriptor())
        for line in result.console.splitlines():
            self._trace.note(f"console: {line}")
        if isinstance(result, Refusal):
            self._trace.note(result.detail)
        return result

    async def _take(self, supervisor: Supervisor[AnyChild], format: str | None) -> AnyChild:
        """A launch, or the wait for one, is not this document's doing, so its clock stops."""
        time_left = self._time_left()
        self._clock.reschedule(None)
        child = await self._children.enter_async_context(supervisor.child(format))
        self._clock.reschedule(asyncio.get_running_loop().time() + time_left)
        return child

    def _descriptor(self) -> int:
        # With a ranged file a task has only its payload, such as the SVG of a cover.
        return -1 if isinstance(self._file, RangedFile) else self._file

    def _time_left(self) -> float:
        return (self._clock.when() or 0) - asyncio.get_running_loop().time()
