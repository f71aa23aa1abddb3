"""A renderer's three engines, each under its supervisor."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from ..errors import RenderError
from ..events import EngineEvents
from ..formats.registry import usual_format
from ..options import RenderOptions
from .chromium.driver import Driver
from .chromium.warming import Warming
from .interface import AnyChild, Engine
from .libreoffice.converter import ConverterServer
from .libreoffice.discovery import find_library
from .sandbox.decoder import DecoderServer
from .supervisor import Supervisor

if TYPE_CHECKING:
    from .chromium.tab import Tab


class EngineSet:
    def __init__(self, options: RenderOptions, events: EngineEvents) -> None:
        self.options = options
        self.events = events
        self.warming = Warming(options)
        idle_timeout = options.browser_idle_timeout
        self._driver = Driver()
        # The decoders' fork server is small, and starting it takes ten times as long as a photo.
        self.decoders = Supervisor(
            "decoder", lambda: DecoderServer(options), idle_timeout, events, stays_up=True
        )
        self.converters = Supervisor(
            "libreoffice", lambda: ConverterServer(options), idle_timeout, events
        )
        self.tabs = Supervisor(
            "chromium",
            self._new_chromium,
            idle_timeout,
            events,
            max_documents=options.browser_max_documents,
            spare_policy=self.warming,
        )
        self._starting: set[asyncio.Task[None]] = set()

    def expect(self, name: str) -> None:
        """Start, all at once, the engines that a file of this name will probably need."""
        self._start_in_background(self.decoders)
        if not (format := usual_format(name)):
            return
        with suppress(RenderError):
            is_converted = format.engine == "libreoffice" and self.has_libreoffice
            if is_converted:
                self._start_in_background(self.converters)
            if is_converted or format.engine == "chromium":
                self.warming.next_script = format.usual_script
                self._start_in_background(self.tabs)

    @property
    def has_libreoffice(self) -> bool:
        return bool(find_library(self.options.libreoffice_path))

    async def check_required(self) -> None:
        """Prove that a decoder and a page start, or raise `RenderError`."""
        await self.decoders.make_ready()
        await self.tabs.make_ready()

    async def check_libreoffice(self) -> None:
        """Prove that LibreOffice starts, if it is installed, or raise `RenderError`."""
        if self.has_libreoffice:
            await self.converters.make_ready()

    async def close(self) -> None:
        for task in self._starting:
            task.cancel()
        closing = self.tabs.close(), self.decoders.close(), self.converters.close()
        await asyncio.gather(*closing)
        await self._driver.close()
        await asyncio.gather(*self._starting, return_exceptions=True)

    def _new_chromium(self) -> Engine[Tab]:
        # Playwright is slow to import, and images and text never need it.
        from .chromium.engine import Chromium

        return Chromium(self.options, self._driver, self.warming)

    def _start_in_background(self, supervisor: Supervisor[AnyChild]) -> None:
        async def start() -> None:
            with suppress(RenderError):  # The file that needs this engine will get the error.
                await supervisor.make_ready()

        if not supervisor.has_spare:
            self._starting.add(task := asyncio.create_task(start()))
            task.add_done_callback(self._starting.discard)
