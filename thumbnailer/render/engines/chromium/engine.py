from ...options import RenderOptions
from .browser import Browser
from .origin import Origin
from .tab import Tab


class Chromium:
    """A browser, and the one origin that it can reach."""

    def __init__(self, options: RenderOptions) -> None:
        self.browser = Browser(options)
        self._options = options
        self._origin = Origin()

    @property
    def is_alive(self) -> bool:
        return self.browser.is_alive

    async def start(self) -> None:
        await self._origin.start()
        await self.browser.launch(self._origin.address)

    def new_child(self) -> Tab:
        return Tab(self.browser, self._origin, self._options)

    async def close(self) -> None:
        await self.browser.close()
        await self._origin.stop()
