"""Runs one render: gives the file to a decoder, and does the tasks that the decoder asks for."""

from __future__ import annotations

import asyncio
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from ...errors import ThumbnailerError
from ..errors import ErrorCode, Fault, RenderError, as_error, internal
from ..messages import (
    Convert,
    Draw,
    Encoded,
    ErrorReport,
    FileBytes,
    Message,
    Noted,
    NoteFallback,
    ReadRange,
    TakeScreenshot,
    Task,
)
from ..original import Original
from ..thumbnail import EngineName, Thumbnail
from ..trace import Trace
from .engine_set import EngineSet
from .interface import AnyChild
from .libreoffice.converter import Converter, needs_libreoffice
from .sandbox.decoder import thumbnail_of
from .supervisor import Supervisor

if TYPE_CHECKING:
    from .chromium.tab import Tab


class TaskRunner:
    def __init__(self, engines: EngineSet, file: int | Original, trace: Trace) -> None:
        self._engines = engines
        self._file = file
        self._trace = trace
        self._format = ""
        self._children = AsyncExitStack()
        self._clock = asyncio.timeout(engines.options.timeout)
        self._tab: Tab | None = None
        self._converter: Converter | None = None
        self._converter_error: RenderError | None = None
        self._busy_engine: EngineName = "decoder"
        self._reported: set[tuple[str, str]] = set()

    async def run(self, name: str, sizes: list[int]) -> Thumbnail:
        try:
            async with self._children, self._clock:
                return await self._run_decoder(name, sizes)
        except Exception as exception:
            error = self._timed_out() if self._clock.expired() else as_error(exception)
        self._report(error)
        error.format = self._format or None
        raise error

    async def _run_decoder(self, name: str, sizes: list[int]) -> Thumbnail:
        decoder = await self._borrow(self._engines.decoders)
        with self._trace.stage("identify"):
            self._format = await decoder.identify(self._file, name, sizes)
        with self._trace.stage("prepare"):
            step = await decoder.next_step()
        while not isinstance(step, Encoded):
            answer = await self._perform(step)
            self._busy_engine = "decoder"
            step = await decoder.next_step(answer)
        self._trace.note_time("encode", step.seconds)
        return thumbnail_of(step, self._format, sizes)

    async def _perform(self, task: Task) -> Message:
        match task:
            case Draw():
                return await self._draw(task)
            case TakeScreenshot():
                tab = await self._own_tab(None)
                with self._trace.stage("screenshot"):
                    return await tab.take_screenshot(task)
            case Convert():
                return await self._convert(task)
            case ReadRange():
                if not isinstance(self._file, Original):
                    raise internal("a decoder asked for a range of a file that it has")
                chunks = self._file.stream(task.start, task.start + task.size)
                return FileBytes(payload=b"".join([chunk async for chunk in chunks]))
            case NoteFallback():
                self._trace.note(f"falling back: {task.cause}")
                self._engines.events.fell_back(self._format, task.cause)
                return Noted()

    async def _draw(self, task: Draw) -> Message:
        tab = await self._own_tab(task.script)
        with self._trace.stage("draw"):
            answer = await tab.draw(task, self._descriptor())
        if isinstance(answer, ErrorReport):
            return self._pass_on(answer.error())
        for line in answer.console.splitlines():
            self._trace.note(f"console: {line}")
        return answer

    async def _own_tab(self, script: str | None) -> Tab:
        self._busy_engine = "chromium"
        if not self._tab:
            self._engines.warming.note_use(script)
            with self._trace.stage("context"):
                self._tab = await self._borrow(self._engines.tabs)
        return self._tab

    async def _convert(self, task: Convert) -> Message:
        """Every failure goes back to the decoder, which may have another way to a cover."""
        self._busy_engine = "libreoffice"
        try:
            converter = await self._own_converter()
            async with asyncio.timeout(self._time_left() / 2 if task.is_optional else None):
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
            with self._trace.stage("converter"):
                self._converter = await self._borrow(self._engines.converters)
        return self._converter

    async def _borrow(self, supervisor: Supervisor[AnyChild]) -> AnyChild:
        """Waiting for an engine to start is not this file's doing, so its clock stops."""
        time_left = self._time_left()
        self._clock.reschedule(None)
        try:
            return await self._children.enter_async_context(supervisor.child())
        except RenderError as error:
            self._reported.add((error.message, error.cause))  # The supervisor has done that.
            raise
        finally:
            self._clock.reschedule(asyncio.get_running_loop().time() + time_left)

    def _pass_on(self, error: RenderError) -> ErrorReport:
        self._trace.note(error.cause)
        self._trace.note(error.detail)
        self._report(error)
        return ErrorReport.of(error)

    def _report(self, error: ThumbnailerError) -> None:
        """Report each error once, though it may come back from the decoder as its last word."""
        is_new = (error.message, error.cause) not in self._reported
        if is_new and error.fault not in (Fault.FILE, Fault.DEPENDENCY):
            self._reported.add((error.message, error.cause))
            self._engines.events.failed(self._busy_engine, error)

    def _timed_out(self) -> RenderError:
        message = f"Drawing took longer than {self._engines.options.timeout:g} s."
        return RenderError(ErrorCode.TIMEOUT, message, cause=f"{self._busy_engine}: too slow")

    def _descriptor(self) -> int:
        # A file that is read by ranges has none. Its tasks bring a payload, such as its cover art.
        return -1 if isinstance(self._file, Original) else self._file

    def _time_left(self) -> float:
        return (self._clock.when() or 0) - asyncio.get_running_loop().time()
