"""The children that a running engine holds ready, each untouched by any user's document."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic

from ..errors import ErrorCode, RenderError
from .interface import AnyChild, Engine


@dataclass
class Spare(Generic[AnyChild]):
    child: AnyChild
    format: str | None
    ready: asyncio.Task[None]
    is_warm: bool = False

    @property
    def is_dead(self) -> bool:
        return self.ready.done() and bool(self.ready.exception() or not self.child.is_alive)


class Spares(Generic[AnyChild]):
    def __init__(self, engine: Engine[AnyChild], max_documents: float) -> None:
        self.engine = engine
        self._max_documents = max_documents
        self._documents = 0
        self._last_format: str | None = None
        self._spares: list[Spare[AnyChild]] = []
        self._background: set[asyncio.Task[None]] = set()

    @property
    def is_spent(self) -> bool:
        return self._documents >= self._max_documents

    @property
    def has_spare(self) -> bool:
        return bool(self._spares)

    async def take(self, format: str | None) -> AnyChild:
        """Return an unused child. The caller must `discard` it."""
        self._documents += 1
        self._last_format = format
        spare = self._best(format)
        self._spares.remove(spare)
        try:
            await asyncio.shield(spare.ready)
            if not spare.child.is_alive:
                raise RenderError(ErrorCode.CRASHED, "A renderer died as it started.")
        except BaseException:
            self._discard_when_ready(spare)
            raise
        # A second cold child means a backlog: start the next one while this one works.
        if self._documents > 1 and not (spare.is_warm or self._spares or self.is_spent):
            self._add(format)
        return spare.child

    async def make_ready(self, format: str | None) -> None:
        """Return once a child is waiting, without using it up."""
        await asyncio.shield(self._best(format).ready)

    def discard(self, child: AnyChild, delay: float = 0) -> None:
        async def close() -> None:
            await asyncio.sleep(delay)
            await child.close()

        child.dismiss()
        self._in_background(close())

    async def warm_up(self, wanted: list[str]) -> None:
        """Hold a warm child for each of these formats, or with none a cold one.

        A step at a time, so that a document that arrives waits for no more than one.
        """
        for unwanted in [it for it in self._spares if wanted and it.format not in wanted]:
            self._drop(unwanted)
        if not (wanted or self._spares):
            self._add(self._last_format)
        for format in wanted:
            found = (spare for spare in self._spares if spare.format == format)
            spare = next(found, None) or self._add(format)
            with suppress(RenderError):
                await asyncio.shield(spare.ready)
                if not spare.is_warm:
                    spare.is_warm = True
                    spare.ready = self._in_background(spare.child.warm_up(format))
                await asyncio.shield(spare.ready)

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self.engine.close()

    def _best(self, format: str | None) -> Spare[AnyChild]:
        for dead in [spare for spare in self._spares if spare.is_dead]:
            self._drop(dead)
        # Any child can do another format, and that beats starting a new one.
        return max(
            self._spares or [self._add(format)],
            key=lambda each: (each.format == format, not each.is_warm),
        )

    def _drop(self, spare: Spare[AnyChild]) -> None:
        self._spares.remove(spare)
        self._discard_when_ready(spare)

    def _discard_when_ready(self, spare: Spare[AnyChild]) -> None:
        spare.ready.add_done_callback(lambda _: self.discard(spare.child))

    def _add(self, format: str | None) -> Spare[AnyChild]:
        child = self.engine.new_child()
        self._spares.append(Spare(child, format, self._in_background(child.start(format))))
        return self._spares[-1]

    def _in_background(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        # A spare's failure is for whoever wants it next to find.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return task
