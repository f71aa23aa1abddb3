"""Serves one open file: gives it to a decoder, and does the tasks that the decoder asks for."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from typing import TYPE_CHECKING

from ...errors import ThumbnailerError
from ..errors import ErrorCode, Fault, RenderError, as_error, internal
from ..formats.registry import FORMATS
from ..messages import (
    TASKS,
    ConverterTask,
    Counted,
    CountPages,
    Encoded,
    ErrorReport,
    Expected,
    FileBytes,
    Message,
    Noted,
    NoteFallback,
    Open,
    OpenInTab,
    ReadRange,
    RenderInTab,
    RenderPage,
    ShowWebPage,
    TakeScreenshot,
    Task,
    answer_or_raise,
)
from ..original import Original
from ..thumbnail import EngineName, Thumbnail
from ..trace import Trace
from .engine_set import EngineSet
from .interface import AnyChild
from .kept_inputs import keep_input
from .libreoffice.converter import Converter, needs_libreoffice
from .sandbox.decoder import Decoder, thumbnail_of
from .supervisor import Supervisor
from .time_limit import TimeLimit

if TYPE_CHECKING:
    from .chromium.tab import Tab


def traced(error: ThumbnailerError, trace: Trace) -> ThumbnailerError:
    trace.note(error.cause)
    trace.note(error.detail)
    return error


def _used_after_closing() -> RenderError:
    return internal("the document was used after it had closed")


class TaskRunner:
    def __init__(
        self,
        engines: EngineSet,
        file: int | Original,
        trace: Trace,
        held: AsyncExitStack,
        slot: AbstractAsyncContextManager[None],
        *,
        has_changed_engine: bool,
        is_in_block: bool,
    ) -> None:
        """`slot` is entered before the heavy work. It and all that is `held` are given back as soon
        as the file closes, for whatever reason. `is_in_block` says that the caller has another
        document open, which cannot end while we wait.
        """
        self.has_changed_engine = has_changed_engine
        self._engines = engines
        self._file = file
        self._trace = trace
        self._slot: AbstractAsyncContextManager[None] | None = slot
        self._format = ""
        self._held = held
        self._is_in_block = is_in_block
        self._clock = TimeLimit(engines.options.timeout, when_idle=self._close_for_time)
        self._turn = asyncio.Lock()
        self._decoder: Decoder
        self._tab: Tab | None = None
        self._converter: Converter | None = None
        self._converter_error: RenderError | None = None
        self._has_broken_tab = False
        self._can_go_on = False
        """The decoder has answered the last request, and is waiting for another."""
        self._closed_by: ThumbnailerError | None = None
        self._busy_engine: EngineName = "decoder"
        self._reported: set[tuple[str, str]] = set()

    @property
    def is_open(self) -> bool:
        return not self._closed_by

    @property
    def seconds_used(self) -> float:
        return self._engines.options.timeout - self._clock.time_left

    async def open(self, name: str, *, for_pages: bool) -> None:
        async with self._call():
            self._decoder = await self._borrow(self._engines.decoders)
            with self._trace.stage("identify"):
                self._format = await self._decoder.identify(
                    self._file,
                    name,
                    self._engines.options,
                    has_changed_engine=self.has_changed_engine,
                    is_traced=self._trace.is_read,
                )
            if for_pages or FORMATS[self._format].engine == "decoder":
                await self._take_slot()
            if for_pages:
                await self._request(Open(), Noted)

    async def render(self, request: RenderPage) -> Thumbnail:
        async with self._call():
            encoded = await self._request(request, Encoded)
            self._trace.note_time("encode", encoded.seconds)
            if encoded.workarounds:
                self._trace.note(f"workarounds: {', '.join(encoded.workarounds)}")
            return thumbnail_of(encoded, self._format, request)

    async def count(self) -> Counted:
        async with self._call():
            return await self._request(CountPages(), Counted)

    async def close(self) -> None:
        """A call that is still under way is ended first, because it may read the descriptor."""
        self._closed_by = self._closed_by or _used_after_closing()
        self._clock.end_call()
        async with self._turn:
            await self._end(None)

    async def _end(self, reason: BaseException | None) -> None:
        """End the children. After a failure, which is the `reason`, they end without delay."""
        self._clock.stop()
        if not self._closed_by:
            self._closed_by = (
                reason if isinstance(reason, ThumbnailerError) else _used_after_closing()
            )
        await self._held.__aexit__(type(reason) if reason else None, reason, None)

    @asynccontextmanager
    async def _call(self) -> AsyncIterator[None]:
        """Run one of the caller's calls. If it leaves a child in mid-task, close the document."""
        async with self._turn:
            if self._closed_by:
                raise self._closed_by
            self._can_go_on = False
            try:
                async with self._clock.enforced():
                    yield
                return
            except Exception as exception:
                error = self._timed_out() if self._clock.has_expired else as_error(exception)
            except BaseException as cancellation:
                await self._end(cancellation)
                raise
            if self._closed_by:  # Nothing has failed. The caller has left without this answer.
                raise self._closed_by
            self._report(error)
            error.format = self._format or None
            if not self._can_go_on or self._has_broken_tab or self._converter_error:
                await self._end(error)
            raise traced(error, self._trace)

    async def _close_for_time(self) -> None:
        error = self._timed_out()
        error.format = self._format or None
        await self._end(error)

    async def _request(self, request: Message, expected: type[Expected]) -> Expected:
        """Put a request to the decoder, and do its tasks until it answers."""
        with self._trace.stage("prepare") if expected is Encoded else nullcontext():
            step = await self._decoder.exchange(request, expected, *TASKS)
        while isinstance(step, Task):
            answer = await self._perform(step)
            self._busy_engine = "decoder"
            step = await self._decoder.exchange(answer, expected, *TASKS)
        self._can_go_on = True
        return answer_or_raise(step, expected)

    async def _perform(self, task: Task) -> Message:
        if folder := self._engines.options.keep_inputs_in:
            self._trace.note(keep_input(task, folder))
        match task:
            case OpenInTab() | RenderInTab() | ShowWebPage():
                return await self._in_tab(task)
            case TakeScreenshot():
                tab = await self._own_tab(None)
                with self._trace.stage("screenshot"):
                    return await tab.take_screenshot(task)
            case ConverterTask():
                return await self._convert(task)
            case ReadRange():
                if not isinstance(self._file, Original):
                    raise internal("a decoder asked for a range of a file that it has")
                chunks = self._file.stream(task.start, task.start + task.size)
                return FileBytes(payload=b"".join([chunk async for chunk in chunks]))
            case NoteFallback():
                self._trace.note(f"falling back: {task.cause}")
                self._engines.events.fell_back(self._format, task.cause)
                self.has_changed_engine |= task.changes_engine
                return Noted()

    async def _in_tab(self, task: OpenInTab | RenderInTab | ShowWebPage) -> Message:
        tab = await self._own_tab(task.script if isinstance(task, OpenInTab) else None)
        with self._trace.stage("draw" if isinstance(task, RenderInTab) else "load"):
            answer = await tab.perform(task, self._descriptor())
        if isinstance(answer, ErrorReport):
            self._has_broken_tab |= answer.is_fatal
            return self._pass_on(answer.error())
        for line in answer.console.splitlines():
            self._trace.note(f"console: {line}")
        return answer

    async def _own_tab(self, script: str | None) -> Tab:
        self._busy_engine = "chromium"
        if not self._tab:
            await self._take_slot()
            self._engines.warming.note_use(script)
            with self._trace.stage("context"):
                self._tab = await self._borrow(self._engines.tabs)
        return self._tab

    async def _convert(self, task: ConverterTask) -> Message:
        """Every failure goes back to the decoder, which may have another way to an image."""
        self._busy_engine = "libreoffice"
        try:
            converter = await self._own_converter()
            async with asyncio.timeout(self._clock.time_left / 2 if task.is_optional else None):
                with self._trace.stage("convert"):
                    return await converter.convert(task, self._descriptor())
        except TimeoutError:
            message = "LibreOffice took more than its share of the time limit."
            error = RenderError(ErrorCode.TIMEOUT, message, cause="libreoffice: too slow")
        except RenderError as raised:
            error = raised
        # After anything but an unreadable file, trying again would only use up the time.
        if error.code not in (ErrorCode.CORRUPT, ErrorCode.UNSUPPORTED):
            self._converter_error = error
            if self._converter:
                # Its files may be what filled TMPDIR, which must not look like an outage.
                await self._converter.close()
        return self._pass_on(error)

    async def _own_converter(self) -> Converter:
        if self._converter_error:
            raise self._converter_error
        if not self._converter:
            if not self._engines.has_libreoffice:
                raise needs_libreoffice()
            await self._take_slot()
            with self._trace.stage("converter"):
                self._converter = await self._borrow(self._engines.converters)
        return self._converter

    async def _take_slot(self) -> None:
        if slot := self._slot:
            self._slot = None
            with self._clock.paused():
                await self._held.enter_async_context(slot)

    async def _borrow(self, supervisor: Supervisor[AnyChild]) -> AnyChild:
        """Waiting for an engine to start is not this file's doing, so its clock stops."""
        try:
            with self._clock.paused():
                child = supervisor.child(may_wait=not self._is_in_block)
                return await self._held.enter_async_context(child)
        except RenderError as error:
            self._reported.add((error.message, error.cause))  # The supervisor has done that.
            raise

    def _pass_on(self, error: RenderError) -> ErrorReport:
        self._report(traced(error, self._trace))
        return ErrorReport.of(error)

    def _report(self, error: ThumbnailerError) -> None:
        """Report each error once, though it may come back from the decoder as its last word."""
        is_new = (error.message, error.cause) not in self._reported
        if is_new and error.fault not in (Fault.FILE, Fault.DEPENDENCY):
            self._reported.add((error.message, error.cause))
            self._engines.events.failed(self._busy_engine, error)

    def _timed_out(self) -> RenderError:
        message = f"Rendering took longer than {self._engines.options.timeout:g} s."
        return RenderError(ErrorCode.TIMEOUT, message, cause=f"{self._busy_engine}: too slow")

    def _descriptor(self) -> int:
        # A file that is read by ranges has none. Its tasks bring a payload, such as its cover art.
        return -1 if isinstance(self._file, Original) else self._file
