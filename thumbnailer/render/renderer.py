import asyncio
import os
import stat
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import IO, Self

from .browser.pool import BrowserPool
from .covers import draw_cover
from .errors import ErrorCode, RenderError, file_too_large
from .options import MAX_SIZE, RenderOptions
from .parser_process import ParserProcess
from .thumbnail import MAX_BYTES, Thumbnail
from .trace import Trace
from .wire import Header

Source = bytes | str | os.PathLike[str] | IO[bytes]


class Renderer:
    """Draws thumbnails. Use it as an async context manager, and share one per process."""

    def __init__(
        self,
        options: RenderOptions | None = None,
        *,
        on_browser_start: Callable[[str], None] = lambda reason: None,
    ) -> None:
        self.options = options or RenderOptions()
        self._browsers = BrowserPool(self.options, on_browser_start)
        self._parsers = [ParserProcess(self.options) for _ in range(self.options.concurrency)]
        # Last in, first out, so that light use keeps one process busy instead of many.
        self._free_parsers = asyncio.LifoQueue[ParserProcess]()
        for parser in self._parsers:
            self._free_parsers.put_nowait(parser)
        self._busy = 0
        self._idle_timer: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def render(
        self, source: Source, name: str = "", *, trace: Callable[[str], None] | None = None
    ) -> Thumbnail:
        """Return the thumbnail of a file's bytes, path or open file, or raise `RenderError`.

        `name` settles only what the content cannot; it defaults to the path's. `trace` gets
        the time of each stage and the page's console, which may quote the document.
        """
        if isinstance(source, str | os.PathLike):
            name = name or os.path.basename(source)
        async with self._parser() as parser:
            with _opened(source, self.options.max_file_bytes) as file:
                return await self._render(parser, file, name, Trace(trace))

    async def check(self) -> None:
        """Prove that the image process and Chromium start, or raise `RenderError`."""
        async with self._parser() as parser:
            await parser.start()
            async with self._browsers.tab("pdf"):
                pass

    async def close(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        await self._browsers.close()
        for parser in self._parsers:
            await parser.stop()

    async def _render(self, parser: ParserProcess, file: int, name: str, trace: Trace) -> Thumbnail:
        request = {"name": name[-255:]}
        format = None
        await parser.start()
        try:
            async with asyncio.timeout(self.options.timeout) as clock:
                with trace.stage("read"):
                    answer, data = await parser.ask(request, file=file)
                format = answer["format"]
                if "engine" not in answer:
                    return _checked(answer, data, format, answer["pages"])
                # A launch, or the wait for one, is not this document's doing.
                time_left = (clock.when() or 0) - asyncio.get_running_loop().time()
                clock.reschedule(None)
                async with self._browsers.tab(answer["engine"], trace) as tab:
                    clock.reschedule(asyncio.get_running_loop().time() + time_left)
                    cover = await draw_cover(
                        tab,
                        file,
                        (answer, data),
                        lambda **changes: parser.ask(request | changes, file=file),
                        trace,
                    )
                with trace.stage("encode"):
                    encode = {"width": cover.width, "height": cover.height}
                    encoded, webp = await parser.ask(encode, payload=cover.pixels)
                return _checked(encoded, webp, format, answer["pages"] or cover.pages)
        except TimeoutError:
            message = f"Drawing took longer than {self.options.timeout:g} s."
            raise RenderError(ErrorCode.TIMEOUT, message, format=format) from None
        except RenderError as error:
            error.format = error.format or format
            trace.note(error.detail)
            raise

    @asynccontextmanager
    async def _parser(self) -> AsyncIterator[ParserProcess]:
        self._busy += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        try:
            parser = await self._free_parsers.get()
            try:
                yield parser
            finally:
                self._free_parsers.put_nowait(parser)
        finally:
            self._busy -= 1
            if not self._busy:
                self._idle_timer = asyncio.create_task(self._stop_parsers_when_idle())

    async def _stop_parsers_when_idle(self) -> None:
        await asyncio.sleep(self.options.browser_idle_timeout)
        for parser in self._parsers:
            await parser.stop()


@contextmanager
def _opened(source: Source, limit: int) -> Iterator[int]:
    """Yield a descriptor for the source. The parser may open no path of its own."""
    with ExitStack() as stack:
        if isinstance(source, bytes):
            _check_size(len(source), limit)
            spool = stack.enter_context(tempfile.TemporaryFile())
            spool.write(source)
            source = spool
        if isinstance(source, str | os.PathLike):
            try:
                file = os.open(source, os.O_RDONLY | os.O_NONBLOCK)  # or a pipe would block
            except OSError as error:
                message = f"The file cannot be opened: {error.strerror}."
                raise RenderError(ErrorCode.SOURCE_MISSING, message) from None
            stack.callback(os.close, file)
        else:
            source.flush()
            file = source.fileno()
        status = os.fstat(file)
        if not stat.S_ISREG(status.st_mode):
            raise RenderError(ErrorCode.UNSUPPORTED, "This is not a regular file.")
        _check_size(status.st_size, limit)
        yield file


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise file_too_large(limit)
    if not size:
        raise RenderError(ErrorCode.EMPTY, "The file is empty.")


def _checked(answer: Header, webp: bytes, format: str, pages: int | None) -> Thumbnail:
    width, height = answer["width"], answer["height"]
    if webp[8:12] != b"WEBP" or len(webp) >= MAX_BYTES or max(width, height) > MAX_SIZE:
        raise RenderError(ErrorCode.CRASHED, "The image process gave an invalid thumbnail.")
    return Thumbnail(webp, width, height, format, pages, answer["placeholder"])
