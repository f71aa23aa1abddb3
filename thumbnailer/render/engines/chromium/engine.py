"""Chromium, as an engine that a supervisor can run."""

from ...options import RenderOptions
from .browser import Browser
from .driver import Driver
from .origin import Origin
from .tab import Tab
from .warming import Warming


class Chromium:
    """A browser, and the one origin that it can reach."""

    has_grown = False

    def __init__(self, options: RenderOptions, driver: Driver, warming: Warming) -> None:
        self.browser = Browser(options, driver)
        self._options = options
        self._warming = warming
        self._origin = Origin()

    @property
    def is_alive(self) -> bool:
        return self.browser.is_alive

    async def start(self) -> None:
        await self._origin.start()
        await self.browser.launch(self._origin.address)

    def new_child(self) -> Tab:
        return Tab(self.browser, self._origin, self._options, self._warming.next_script)

    async def close(self) -> None:
        try:
            await self.browser.close()
        finally:
            await self._origin.stop()
