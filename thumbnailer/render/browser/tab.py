"""A page in a context of its own, which draws for at most one user's document.

Playwright launches the browser and carries our commands, but never attaches to the page:
that would double a context's cost. The page asks the origin for work instead (js/tab.js).
"""

import asyncio
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from ..errors import ErrorCode, RenderError, out_of_memory
from ..options import MAX_SIZE, OVERSAMPLING, RenderOptions
from ..trace import Trace
from ..wire import Header
from .chromium import Chromium, browser_crashed
from .origin import Origin

OPEN_TIMEOUT = 20
PULSE_INTERVAL = 2
# A larger file is read by ranges, as far as its first page needs.
WHOLE_FILE_BYTES = 4 * 2**20
MAX_REPORT_BYTES = (MAX_SIZE * OVERSAMPLING + 8) ** 2 * 4 + 2**17
NO_STORE = {"Cache-Control": "no-store"}

# The page only picks one of these: its own words could quote the document.
REFUSALS = {
    "encrypted": (ErrorCode.ENCRYPTED, "The file is protected by a password."),
    "corrupt": (ErrorCode.CORRUPT, "The file is damaged, or has content that cannot be read."),
    "no-pages": (ErrorCode.EMPTY, "The document has no pages."),
    "xfa": (ErrorCode.UNSUPPORTED, "Dynamic XFA forms are not supported."),
    "unsupported": (ErrorCode.UNSUPPORTED, "The first page has content that cannot be drawn."),
    "too-complex": (ErrorCode.TOO_LARGE, "The first page is too large to draw."),
    "engine": (ErrorCode.CRASHED, "The drawing engine did not load."),
}


@dataclass(frozen=True)
class Drawing:
    pixels: bytes
    """Opaque RGBA."""
    width: int
    height: int
    pages: int | None
    needs_more: bool
    """The excerpt ran out before the page was full."""
    had_trouble: bool
    """The engine skipped something that it could not read."""

    should_have_ink: bool
    """The file puts text or figures on this page."""

    @property
    def is_flat(self) -> bool:
        return self.pixels == self.pixels[:4] * (self.width * self.height)


class Tab:
    def __init__(self, chromium: Chromium, origin: Origin, options: RenderOptions) -> None:
        self._chromium = chromium
        self._origin = origin
        self._options = options
        self._key = origin.admit(self._handle)
        self._context: str | None = None
        self._file: int | None = None
        self._tasks = asyncio.Queue[tuple[Header, bytes]]()
        self._report: asyncio.Future[bytes]
        self._gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @property
    def is_alive(self) -> bool:
        return not self._gone.done()

    async def open(self, engine: str) -> None:
        created = await self._chromium.send("Target.createBrowserContext")
        self._context = created["browserContextId"]
        await self._chromium.send(
            "Target.createTarget",
            url=f"http://{self._origin.address}/{self._key}/",
            browserContextId=self._context,
            width=16,
            height=16,
        )
        try:
            async with asyncio.timeout(OPEN_TIMEOUT):
                await self._run({"engine": engine}, b"", Trace())
        except TimeoutError:
            self._chromium.kill()
            raise browser_crashed() from None

    async def draw(
        self, engine: str, document: bytes | int, hints: Header, trace: Trace
    ) -> Drawing:
        """Draw the first page of a document, given as bytes or as a file descriptor."""
        task = {"engine": engine, "side": self._options.size * OVERSAMPLING, **hints}
        if isinstance(document, int):
            self._file, size = document, os.fstat(document).st_size
            task["length"] = size
            document = os.pread(document, size if size <= WHOLE_FILE_BYTES else 2**16, 0)
        try:
            report, pixels = await self._run(task, document, trace)
        finally:
            self._file = None
        width, height, pages = report.get("width"), report.get("height"), report.get("pages")
        if type(width) is not int or type(height) is not int or len(pixels) != width * height * 4:
            raise browser_crashed()
        return Drawing(
            pixels,
            width,
            height,
            pages if type(pages) is int and 0 < pages < 2**31 else None,
            needs_more=bool(report.get("needsMore")),
            had_trouble=bool(report.get("hadTrouble")),
            should_have_ink=bool(report.get("shouldHaveInk")),
        )

    def dismiss(self) -> None:
        """Answer this page no more."""
        self._origin.dismiss(self._key)

    async def close(self) -> None:
        self._mark_gone()
        if self._context:
            with suppress(RenderError):
                await self._chromium.send(
                    "Target.disposeBrowserContext", browserContextId=self._context
                )

    async def _run(self, task: Header, body: bytes, trace: Trace) -> tuple[Header, bytes]:
        self._report = asyncio.get_running_loop().create_future()
        self._tasks.put_nowait((task, body))
        either: list[asyncio.Future[Any]] = [self._report, self._gone]
        while not any(each.done() for each in either):
            done, _ = await asyncio.wait(
                either, timeout=PULSE_INTERVAL, return_when=asyncio.FIRST_COMPLETED
            )
            if not done:  # a slow document, or a frozen browser?
                await self._chromium.send("Browser.getVersion")
        try:
            text, _, pixels = self._report.result().partition(b"\n")
            report = dict(json.loads(text))
        except (asyncio.InvalidStateError, ValueError, TypeError):
            raise browser_crashed() from None
        for line in str(report.get("console", "")).splitlines():
            trace.note(f"console: {line}")
        if refusal := report.get("refusal"):
            if refusal == "memory":
                raise out_of_memory(self._options.max_memory_bytes)
            code, message = REFUSALS.get(str(refusal), REFUSALS["corrupt"])
            raise RenderError(code, message, detail=str(report.get("detail")))
        return report, pixels

    async def _handle(self, route: str, request: web.BaseRequest) -> web.StreamResponse:
        if route == "lifeline":  # held open for as long as the page lives
            try:
                await asyncio.shield(self._gone)
            finally:
                self._mark_gone()
        elif route == "task":
            task, body = await self._tasks.get()
            return web.Response(body=body, headers={"Task": json.dumps(task), **NO_STORE})
        elif route == "report" and not self._report.done():
            self._report.set_result(await request.clone(client_max_size=MAX_REPORT_BYTES).read())
            return web.Response(status=204)
        elif route == "document" and self._file is not None:
            start, stop = request.http_range.start or 0, request.http_range.stop or 0
            size = max(0, min(stop - start, self._options.max_file_bytes))
            return web.Response(body=os.pread(self._file, size, start), headers=NO_STORE)
        return web.Response(status=404)

    def _mark_gone(self) -> None:
        if not self._gone.done():
            self._gone.set_result(None)
