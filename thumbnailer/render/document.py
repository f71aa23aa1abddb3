"""The Python API for a document's pages."""

import asyncio
import json

from .engines.task_runner import TaskRunner
from .home import Home
from .messages import Counted, RenderPage
from .options import PAGE_SIZE, checked_format, checked_page, checked_size
from .thumbnail import OutlineEntry, PageFormat, PageText, Thumbnail


class Document:
    """A file that `Renderer.open` has opened. Calls that overlap take turns."""

    def __init__(self, runner: TaskRunner, home: Home, *, reads_ahead: bool) -> None:
        self._runner = runner
        self._home = home
        self._reads_ahead = reads_ahead
        self._expected: RenderPage | None = None
        self._ahead: asyncio.Task[Thumbnail] | None = None

    @property
    def is_open(self) -> bool:
        """False after a crash, a cancelled call, the time limit or a fork. Calls then fail."""
        return self._runner.is_open and not self._home.is_parent

    @property
    def has_changed_engine(self) -> bool:
        """The browser could not lay out all of it, so every page from now on is LibreOffice's."""
        return self._runner.has_changed_engine

    @property
    def seconds_used(self) -> float:
        """How much of its time limit has gone. Waiting for an engine to start does not count."""
        return self._runner.seconds_used

    async def page(
        self, number: int, size: int = PAGE_SIZE, format: PageFormat = "webp"
    ) -> Thumbnail:
        """Return the image of a page, counted from 1, or raise `RenderError`."""
        request = RenderPage.of(checked_page(number), [checked_size(size)], checked_format(format))
        self._home.require()
        is_in_order = request == self._expected
        ahead, self._ahead = self._ahead, None
        page = await (ahead if ahead and is_in_order else self._runner.render(request))
        self._expected = request.model_copy(update={"page": number + 1})
        # We read ahead only once two pages have come in order, so that a lone page costs no more.
        if self._reads_ahead and is_in_order and number < (page.pages or 0):
            self._ahead = asyncio.create_task(self._runner.render(self._expected))
            self._ahead.add_done_callback(lambda task: task.cancelled() or task.exception())
        return page

    async def text(self, number: int) -> PageText:
        """Return the lines that can be read on a page. It costs least right after its image."""
        text: PageText = json.loads((await self.page(number, format="text")).data)
        return text

    async def count(self) -> int:
        """Return the number of pages. For a Word document, that takes a layout of all of them."""
        return (await self._counted()).pages

    async def outline(self) -> list[OutlineEntry]:
        """Return the name and first page of each sheet, or of each page of a Visio drawing."""
        return [{"title": title, "page": page} for title, page in (await self._counted()).outline]

    async def is_incomplete(self) -> bool:
        """Whether the file has more than its pages show."""
        return (await self._counted()).incomplete

    async def _counted(self) -> Counted:
        self._home.require()
        return await self._runner.count()
