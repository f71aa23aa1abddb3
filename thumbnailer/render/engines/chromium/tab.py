"""A tab in a context of its own, which works for at most one user's document.

Playwright launches the browser and carries our commands, but never attaches to the tab:
that would double a context's cost. The tab asks the origin for work instead (tab.js).
"""

import asyncio
import base64
import json
import os
import signal
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar

from aiohttp import web

from ....errors import type_and_location
from ...errors import Fault, RenderError, SetupError, internal, out_of_memory
from ...formats.registry import FORMATS
from ...messages import (
    FIRST_RANGE_BYTES,
    MAX_RENDER_SIDE,
    ErrorReport,
    Letters,
    Loss,
    Message,
    Opened,
    OpenInTab,
    Pixels,
    RenderInTab,
    Screenshot,
    ShowWebPage,
    TakeScreenshot,
    WebPageShown,
    WindowSide,
    answer_or_raise,
    parse_header,
)
from ...options import MAX_SIZE, RenderOptions, render_size
from ..processes import describe_exit
from .browser import Browser, browser_crashed
from .origin import NO_STORE, Origin, page_response, sync_xhr_response

# The time allowed for steps that involve no user's document.
OWN_TASK_TIMEOUT = 20
PING_INTERVAL = 2
# After a tab dies, its exit status may take this long to arrive.
STATUS_TIMEOUT = 2
# A larger file is read by ranges, as far as its pages need.
WHOLE_FILE_BYTES = 4 * 2**20
# A brief warm-up is only for compiling code, so it renders and reports few pixels.
BRIEF_SIZE = 16
# A decoder's first document has this handle too, and so takes the sample's place.
WARM_UP_HANDLE = 1
MAX_REPORT_BYTES = MAX_RENDER_SIDE**2 * 4 + 2**17

Result = TypeVar("Result")


class Loaded(Message):
    """The tab's answer to a task that has no document."""

    console: str


class Scrolled(Message):
    """A web page is being shown, in a window of this size."""

    width: WindowSide
    height: WindowSide
    losses: tuple[Loss, ...]
    letters: Letters
    has_unlisted_text: bool
    console: str


# What the tab answers to each kind of task.
ANSWERS: dict[type[Message], type[Message]] = {
    OpenInTab: Opened,
    RenderInTab: Pixels,
    ShowWebPage: WebPageShown,
}


class Tab:
    def __init__(
        self, browser: Browser, origin: Origin, options: RenderOptions, script: str | None
    ) -> None:
        self.browser = browser
        self.script = script
        """The script that it loads as it starts."""
        self._origin = origin
        self._options = options
        self._key = origin.register(self._handle)
        self._earlier_failure = origin.last_failure
        self._context: str | None = None
        self._target = ""
        self._file: int | None = None
        self._handles_of_file: set[int] = set()
        """The open documents that are the file itself, and so may read more of it."""
        self._tasks = asyncio.Queue[tuple[dict[str, Any], bytes]]()
        self._report: asyncio.Future[bytes]
        self._gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._exit_status: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    @property
    def is_alive(self) -> bool:
        return not self._gone.done()

    async def start(self) -> None:
        created = await self.browser.send("Target.createBrowserContext")
        self._context = created["browserContextId"]
        created = await self.browser.send(
            "Target.createTarget",
            url=f"http://{self._origin.address}/{self._key}/",
            browserContextId=self._context,
            width=16,
            height=16,
        )
        self._target = created["targetId"]
        self.browser.crash_watchers[self._target] = self._exit_status.set_result
        await self._run_own_task({"script": self.script}, b"", Loaded)

    async def warm_up(self, format: str, *, is_brief: bool = False) -> None:
        sample = FORMATS[format].brief_sample if is_brief else FORMATS[format].warm_up_sample
        size = BRIEF_SIZE if is_brief else render_size(MAX_SIZE)
        opening = {"script": format, "handle": WARM_UP_HANDLE, "opensFonts": not is_brief}
        await self._run_own_task(opening, sample.read_bytes(), Opened)
        await self._run_own_task(opening | {"page": 1, "size": size}, b"", Pixels)

    async def perform(
        self, request: OpenInTab | RenderInTab | ShowWebPage, file: int
    ) -> Opened | Pixels | WebPageShown | ErrorReport:
        task, body = request.model_dump(), request.payload
        if isinstance(request, OpenInTab):
            task |= task.pop("hints") | {"handle": request.handle, "script": request.script}
            self._handles_of_file.discard(request.handle)
            if not body:
                self._handles_of_file.add(request.handle)
                task["length"] = length = os.fstat(file).st_size
                body = os.pread(
                    file, length if length <= WHOLE_FILE_BYTES else FIRST_RANGE_BYTES, 0
                )
        self._file = file if request.handle in self._handles_of_file else None
        try:
            report = await self._run(task, body, ANSWERS[type(request)])
        finally:
            self._file = None
        assert isinstance(report, Opened | Pixels | WebPageShown | ErrorReport)
        return report

    async def take_screenshot(self, task: TakeScreenshot) -> Screenshot:
        shown = answer_or_raise(await self._run(task.model_dump(), b"", Scrolled), Scrolled)
        scale = task.size / max(shown.width, shown.height)
        png = await self._wait_or_crash(
            self.browser.screenshot(self._target, shown.width, shown.height, scale)
        )
        return Screenshot(
            payload=base64.b64decode(png),
            losses=shown.losses,
            letters=shown.letters,
            has_unlisted_text=shown.has_unlisted_text,
        )

    def abort(self) -> None:
        self._origin.unregister(self._key)

    async def close(self) -> None:
        self._mark_gone()
        self.browser.crash_watchers.pop(self._target, None)
        if self._context:
            with suppress(RenderError):
                await self.browser.send(
                    "Target.disposeBrowserContext", browserContextId=self._context
                )

    async def _run_own_task(self, task: dict[str, Any], body: bytes, answer: type[Message]) -> None:
        try:
            async with asyncio.timeout(OWN_TASK_TIMEOUT):
                answer_or_raise(await self._run(task, body, answer), answer)
        except TimeoutError:
            self.browser.kill()
            raise browser_crashed("tab: too slow to get ready") from None
        except RenderError as error:
            if error.fault is Fault.FILE:  # No user's file is involved.
                raise internal(f"{task['script']}.js: {error.cause}", error.detail) from None
            raise

    async def _run(self, task: dict[str, Any], body: bytes, expected: type[Message]) -> Message:
        """Give the tab a task, and return its report: `expected`, or an `ErrorReport`."""
        self._report = asyncio.get_running_loop().create_future()
        no_memory = out_of_memory(self._options.max_memory_bytes).message
        self._tasks.put_nowait((task | {"outOfMemoryMessage": no_memory}, body))
        report = await self._wait_or_crash(self._report)
        if (failure := self._origin.last_failure) and failure is not self._earlier_failure:
            raise SetupError(failure.message)
        try:
            kind, fields, payload = report.split(b"\n", 2)
            message = parse_header(kind, fields, expected, ErrorReport)
            message.check_payload_size(len(payload), self._options.max_file_bytes)
        except ValueError as error:
            raise internal(f"invalid message from a tab: {type_and_location(error)}") from None
        return message.with_payload(payload)

    async def _wait_or_crash(self, work: Awaitable[Result]) -> Result:
        answer = asyncio.ensure_future(work)
        either: list[asyncio.Future[Any]] = [answer, self._gone]
        try:
            while not any(future.done() for future in either):
                done, _ = await asyncio.wait(
                    either, timeout=PING_INTERVAL, return_when=asyncio.FIRST_COMPLETED
                )
                # The document may just be slow. Check that the browser has not frozen.
                if not done:
                    await self.browser.send("Browser.getVersion")
            if not answer.done():
                raise await self._crash_error()
            return answer.result()
        finally:
            answer.cancel()

    async def _crash_error(self) -> RenderError:
        if self.browser.is_alive:
            await asyncio.wait([self._exit_status], timeout=STATUS_TIMEOUT)
        if not self._exit_status.done():
            return browser_crashed("tab: gone" if self.browser.is_alive else "browser: gone")
        exit_code = os.waitstatus_to_exitcode(self._exit_status.result())
        cause = f"tab: {describe_exit(exit_code)}"
        # Chromium ends a tab with this signal when the tab is refused memory.
        if exit_code == -signal.SIGTRAP:
            return out_of_memory(self._options.max_memory_bytes, cause)
        return browser_crashed(cause)

    async def _handle(self, route: str, request: web.BaseRequest) -> web.StreamResponse:
        if not route:
            return page_response(self.script)
        if route == "lifeline":  # The tab holds this request open for as long as it lives.
            try:
                await asyncio.shield(self._gone)
            finally:
                self._mark_gone()
        elif route == "task":  # Its body is the report of the last task, if there was one.
            report = await request.clone(client_max_size=MAX_REPORT_BYTES).read()
            if report and not self._report.done():
                self._report.set_result(report)
            task, body = await self._tasks.get()
            return web.Response(body=body, headers={"Task": json.dumps(task), **NO_STORE})
        elif route == "document" and self._file is not None:
            start, size = (abs(int(request.query[name])) for name in ("start", "size"))
            return sync_xhr_response([os.pread(self._file, min(size, WHOLE_FILE_BYTES), start)])
        return web.Response(status=404)

    def _mark_gone(self) -> None:
        if not self._gone.done():
            self._gone.set_result(None)
