"""The Python API."""

import asyncio
import os
from collections.abc import Callable
from typing import Self

from .engines.engine_set import EngineSet
from .engines.task_runner import TaskRunner
from .errors import as_error
from .events import EngineEvents
from .options import RenderOptions, checked_size
from .source import Source, open_source
from .thumbnail import Thumbnail
from .trace import Trace


class Renderer:
    """Draws thumbnails. Use it as an async context manager, and share one per process."""

    def __init__(
        self, options: RenderOptions | None = None, *, events: EngineEvents | None = None
    ) -> None:
        self.options = options or RenderOptions()
        self.engines = EngineSet(self.options, events or EngineEvents())
        self._slots = asyncio.Semaphore(self.options.concurrency)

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
        trace: Callable[[str], None] | None = None,
    ) -> Thumbnail:
        """Return the thumbnail of a file's bytes, path or file object, or raise `RenderError`.

        `name` decides only what the content cannot, and defaults to the path's name. `trace` is
        called with the time of each stage and with the page's console, which may quote the file.
        """
        size = self.options.size if size is None else checked_size(size)
        sizes = sorted({size, *(larger for larger in self.options.preview_sizes if larger > size)})
        if isinstance(source, str | os.PathLike):
            name = name or os.path.basename(source)
        stages = Trace(self.engines.events, trace)
        try:
            async with self._slots, open_source(source, self.options.max_file_bytes) as file:
                self.expect(name)
                return await TaskRunner(self.engines, file, stages).run(name, sizes)
        except Exception as exception:
            error = as_error(exception)
        stages.note(error.cause)
        stages.note(error.detail)
        raise error

    def expect(self, name: str) -> None:
        """Start the engines that a file of this name will probably need."""
        self.engines.expect(name)

    async def close(self) -> None:
        """End every engine for good. A render that is under way, or comes later, fails."""
        await self.engines.close()
