import asyncio
import os
from collections.abc import Callable
from typing import Self

from ..errors import ThumbnailerError, type_and_place
from .engines.lease import Engines
from .errors import ErrorCode, RenderError, internal
from .judge import judge
from .messages import CoverFacts
from .options import RenderOptions, checked_size
from .source import RangedFile, Source, opened
from .thumbnail import Thumbnail
from .trace import Trace


class Renderer:
    """Draws thumbnails. Use it as an async context manager, and share one per process."""

    def __init__(
        self,
        options: RenderOptions | None = None,
        *,
        on_browser_start: Callable[[str], None] = lambda reason: None,
    ) -> None:
        self.options = options or RenderOptions()
        self._engines = Engines(self.options, on_browser_start)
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

        `name` settles only what the content cannot; it defaults to the path's. `trace` gets
        the time of each stage and the page's console, which may quote the document.
        """
        size = self.options.size if size is None else checked_size(size)
        sizes = sorted({size, *(it for it in self.options.preview_sizes if it > size)})
        if isinstance(source, str | os.PathLike):
            name = name or os.path.basename(source)
        async with self._slots, opened(source, self.options.max_file_bytes) as file:
            self.expect(name)
            return await self._render(file, name, sizes, Trace(trace))

    def expect(self, name: str) -> None:
        """Start what a file of this name will probably need, while the caller fetches it."""
        self._engines.expect(name)

    async def check(self) -> None:
        """Prove that a decoder and Chromium start, or raise `RenderError`."""
        await self._engines.check()

    async def close(self) -> None:
        await self._engines.close()

    async def _render(
        self, file: int | RangedFile, name: str, sizes: list[int], trace: Trace
    ) -> Thumbnail:
        format = None
        try:
            async with self._engines.lease(file, trace) as lease:
                with trace.stage("identify"):
                    format = await lease.decoder.identify(file, name, sizes[-1])
                with trace.stage("prepare"):
                    step = await lease.decoder.next_step()
                while not isinstance(step, CoverFacts):
                    step = await lease.decoder.next_step(await lease.perform(step))
                format = step.format or format
                incomplete = judge(step)
                with trace.stage("encode"):
                    (it, *previews), placeholder = await lease.decoder.encode(sizes)
            facts = format, step.pages, placeholder, incomplete
            return Thumbnail(it.webp, it.width, it.height, *facts, tuple(previews))
        except RenderError as error:
            failure = error
        except ThumbnailerError:  # from the caller's own `read`
            raise
        except TimeoutError:
            message = f"Drawing took longer than {self.options.timeout:g} s."
            failure = RenderError(ErrorCode.TIMEOUT, message)
        except Exception as error:
            failure = internal(type_and_place(error), repr(error))
        failure.format = format
        trace.note(failure.cause)
        trace.note(failure.detail)
        raise failure
