"""One run of the browser, and the tabs that it holds ready for the next documents."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import RenderError
from ..options import RenderOptions
from ..trace import Trace
from .chromium import Chromium, browser_crashed
from .origin import Origin
from .tab import Tab

SAMPLES = Path(__file__).with_name("samples")
# V8 optimises what it has seen run, and Word layout is the most JavaScript.
WARM_UP_PASSES = {"pdf": 2, "docx": 4, "pptx": 2, "xlsx": 3}
ENGINES = tuple(WARM_UP_PASSES)
WARM_UP_TIMEOUT = 20


@dataclass
class Spare:
    """A tab that no user's document has touched."""

    engine: str
    tab: Tab
    prepared: asyncio.Task[None]
    passes: int = 0


class Session:
    def __init__(self, options: RenderOptions) -> None:
        self.documents = 0
        self.chromium = Chromium(options)
        self._options = options
        self._origin = Origin()
        self._spares: list[Spare] = []
        self._background: set[asyncio.Task[None]] = set()

    @property
    def is_alive(self) -> bool:
        return self.chromium.is_alive

    async def start(self) -> None:
        await self._origin.start()
        await self.chromium.launch(self._origin.address)

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self.chromium.close()
        await self._origin.stop()

    async def take(self, engine: str) -> Tab:
        """Return an unused tab. The caller must `discard` it."""
        self.documents += 1
        for dead in [spare for spare in self._spares if not spare.tab.is_alive]:
            self._spares.remove(dead)
            self.discard(dead.tab)
        # Any tab can load another engine, and that beats opening a new one.
        spare = max(
            self._spares or [self._add_spare(engine)],
            key=lambda each: (each.engine == engine, -each.passes),
        )
        self._spares.remove(spare)
        try:
            await asyncio.shield(spare.prepared)
        except BaseException:
            spare.prepared.add_done_callback(lambda _: self.discard(spare.tab))
            raise
        # A cold tab means a backlog: open the next one while this one draws.
        if not spare.passes and not self._spares:
            self._add_spare(engine)
        return spare.tab

    def discard(self, tab: Tab, delay: float = 0) -> None:
        tab.dismiss()
        self._in_background(_close_after(delay, tab))

    async def warm_up(self) -> None:
        """Hold a tab for each engine that has already drawn our own sample.

        A pass at a time, so that a document that arrives waits for no more than one.
        """
        for passes in range(1, max(WARM_UP_PASSES.values()) + 1):
            for engine in ENGINES:
                found = (spare for spare in self._spares if spare.engine == engine)
                spare = next(found, None) or self._add_spare(engine)
                with suppress(RenderError):
                    await asyncio.shield(spare.prepared)
                    if spare.passes < min(passes, WARM_UP_PASSES[engine]):
                        spare.passes += 1
                        spare.prepared = self._in_background(self._draw_sample(spare))
                        await asyncio.shield(spare.prepared)

    def _add_spare(self, engine: str) -> Spare:
        tab = Tab(self.chromium, self._origin, self._options)
        self._spares.append(Spare(engine, tab, self._in_background(tab.open(engine))))
        return self._spares[-1]

    async def _draw_sample(self, spare: Spare) -> None:
        sample = (SAMPLES / f"sample.{spare.engine}").read_bytes()
        try:
            async with asyncio.timeout(WARM_UP_TIMEOUT):
                await spare.tab.draw(spare.engine, sample, {"isWarmUp": True}, Trace())
        except TimeoutError:
            raise browser_crashed() from None

    def _in_background(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        # A spare's failure is for the document that takes it to find.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return task


async def _close_after(delay: float, tab: Tab) -> None:
    await asyncio.sleep(delay)
    await tab.close()
