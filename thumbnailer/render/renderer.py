"""The Python API."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Self

from .document import Document
from .engines.engine_set import EngineSet
from .engines.task_runner import TaskRunner, traced
from .errors import as_error
from .events import EngineEvents
from .home import Home
from .messages import RenderPage
from .options import RenderOptions, checked_format, checked_page, checked_size
from .slots import Slots
from .source import Source, open_source
from .thumbnail import PageFormat, Thumbnail
from .trace import Trace


class Renderer:
    """Renders thumbnails and pages. Use it as an async context manager, on one event loop.

    It starts its engines when they are first needed, and closes them when they are idle. Cancelling
    a call stops its work at once. It logs to the logger `thumbnailer.render`.
    """

    def __init__(
        self, options: RenderOptions | None = None, *, events: EngineEvents | None = None
    ) -> None:
        self.options = options or RenderOptions()
        self.engines = EngineSet(self.options, events or EngineEvents())
        self.slots = Slots(self.options.concurrency)
        self._home = Home()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def render(
        self,
        source: Source,
        name: str = "",
        *,
        size: int | None = None,
        page: int | None = None,
        format: PageFormat = "webp",
        with_previews: bool = True,
        trace: Callable[[str], None] | None = None,
        wait_for_turn: Callable[[], Awaitable[None]] | None = None,
    ) -> Thumbnail:
        """Return the thumbnail of a file's bytes, path or file object, or raise `RenderError`.

        `name` decides only what the content cannot, and defaults to the path's name. With `page`,
        the image is of that page, and has no previews. `trace` is called with the time of each
        stage and with the tab's console, which may quote the file. `wait_for_turn` is awaited
        between preparing the file and rendering it, and that time does not count against the file.
        """
        size = self.options.size if size is None else checked_size(size)
        previews = self.options.preview_sizes if with_previews and page is None else ()
        request = RenderPage.of(
            page=None if page is None else checked_page(page),
            sizes=sorted({size, *(larger for larger in previews if larger > size)}),
            format=checked_format(format),
        )
        async with self._running(
            source, name, trace, for_pages=request.page is not None, wait_for_turn=wait_for_turn
        ) as runner:
            return await runner.render(request)

    @asynccontextmanager
    async def open(
        self,
        source: Source,
        name: str = "",
        *,
        reads_ahead: bool = False,
        has_changed_engine: bool = False,
        trace: Callable[[str], None] | None = None,
    ) -> AsyncIterator[Document]:
        """Open a file for its pages, or raise `RenderError`. The arguments are as for `render`.

        The document holds one of the renderer's slots for as long as it is open, but calls that are
        made inside the block, or in tasks started there, do not wait for it. It has one time limit,
        which also runs between calls. With `reads_ahead`, the next page is rendered while the
        caller handles the last. A crash or a timeout may then be due to that page. A caller that
        keeps pages drops them once the document `has_changed_engine`, and passes that on next time.
        """
        async with self._running(
            source, name, trace, for_pages=True, has_changed_engine=has_changed_engine
        ) as runner:
            document = Document(runner, self._home, reads_ahead=reads_ahead)
            self.slots.begin_block(document)
            yield document

    @asynccontextmanager
    async def _running(
        self,
        source: Source,
        name: str,
        trace: Callable[[str], None] | None,
        *,
        for_pages: bool,
        has_changed_engine: bool = False,
        wait_for_turn: Callable[[], Awaitable[None]] | None = None,
    ) -> AsyncIterator[TaskRunner]:
        self._home.require()
        if isinstance(source, str | os.PathLike):
            name = name or os.path.basename(source)
        stages, slots = Trace(self.engines.events, trace), self.slots.of_caller()
        async with AsyncExitStack() as held:
            await held.enter_async_context(slots.admissions)
            # Only our own steps are in this block. An exception of the caller's passes unchanged.
            try:
                limit = self.options.max_file_bytes
                file = await held.enter_async_context(open_source(source, limit))
                self.expect(name)
            except Exception as exception:
                raise traced(as_error(exception), stages) from None
            runner = TaskRunner(
                self.engines,
                file,
                stages,
                held.pop_all(),
                slots.taken(wait_for_turn),
                has_changed_engine=has_changed_engine,
                is_in_block=slots is not self.slots,
            )
        try:
            await runner.open(name, for_pages=for_pages)
            yield runner
        finally:
            if not self._home.is_parent:
                await runner.close()

    def expect(self, name: str) -> None:
        """Start the engines that a file of this name will probably need."""
        self._home.require()
        self.engines.expect(name)

    async def close(self) -> None:
        """End every engine for good. A render that is under way, or comes later, fails."""
        self._home.require()
        await self.engines.close()
