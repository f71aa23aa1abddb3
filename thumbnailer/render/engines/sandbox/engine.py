"""The service's side of the template and of its decoders."""

import asyncio
import os
import re
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from ....errors import type_and_place
from ...errors import ErrorCode, RenderError, SetupError, internal, out_of_memory
from ...formats.registry import FORMATS
from ...messages import (
    MAX_DETAIL,
    Cover,
    Draw,
    Encode,
    Encoded,
    Expected,
    Failure,
    Identified,
    Limits,
    Message,
    Open,
)
from ...options import RenderOptions
from ..processes import describe_exit, start_python, stop
from .channel import ServiceEnd
from .orders import Confined, Fork, Forked, Reap, Reaped

START_TIMEOUT = 60
MAX_NAME = 255
# A decoder may write nothing, and without a cache each would scan every font.
CACHE_FONTS = "import pyvips; pyvips.Image.text('x')"
# What native code prints as it aborts for lack of memory.
NO_MEMORY = re.compile("failed to allocate|bad_alloc|memory allocation|MemoryError|creating thread")
NEAR_THE_CAP = 0.85


class Sandbox:
    def __init__(self, options: RenderOptions) -> None:
        self.options = options
        self.layers: list[str] = []
        self.broken_formats: dict[str, str] = {}
        self.formats_in_use: set[str] = set()
        self.decoders: set[Decoder] = set()
        self._processes: list[asyncio.subprocess.Process] = []
        self._channel: ServiceEnd | None = None
        self._turn = asyncio.Lock()

    @property
    def is_alive(self) -> bool:
        return bool(self._channel and self._channel.is_open)

    async def start(self) -> None:
        ours, theirs = socket.socketpair()
        self._channel = ServiceEnd(ours, 0)
        with suppress(OSError):  # the template can be shown only folders that exist
            Path(os.path.expanduser("~/.cache/fontconfig")).mkdir(parents=True, exist_ok=True)
        with theirs:
            template = await start_python(
                f"from {__package__}.template_main import main; main(*sys.argv[2:])",
                theirs.fileno(),
                self.options.max_memory_bytes,
                "required" if self.options.decoder_sandbox else "optional",
                descriptor=theirs.fileno(),
            )
        self._processes += [template]
        self._processes += [await start_python(CACHE_FONTS)]
        try:
            async with asyncio.timeout(START_TIMEOUT):
                greeting = await self._channel.receive(Confined, Failure)
        except (EOFError, OSError):
            message = "Decoders cannot start. Is THUMBNAILER_MAX_MEMORY_BYTES too low?"
            raise SetupError(message, cause=describe_exit(await stop(template))) from None
        if isinstance(greeting, Failure):
            raise SetupError(greeting.message)
        assert isinstance(greeting, Confined)
        self.layers = greeting.layers

    def new_child(self) -> "Decoder":
        return Decoder(self)

    async def close(self) -> None:
        for decoder in list(self.decoders):
            await decoder.close()
        if self._channel:
            self._channel.close()
        for process in self._processes:
            await stop(process)

    async def order(
        self, order: Message, answer: type[Expected], descriptors: Sequence[int] = ()
    ) -> Expected:
        """Any failure condemns this template, a cancel too: its answer would go to another."""
        assert self._channel
        async with self._turn:
            try:
                async with asyncio.timeout(START_TIMEOUT):
                    await self._channel.send(order, descriptors)
                    return await self._channel.receive(answer)
            except BaseException as error:
                self._channel.close()
                if not isinstance(error, EOFError | OSError):
                    raise
        raise _crashed(f"template: {describe_exit(await stop(self._processes[0]))}")


class Decoder:
    def __init__(self, sandbox: Sandbox) -> None:
        self.pid: int | None = None
        self._sandbox = sandbox
        self._options = sandbox.options
        self._channel: ServiceEnd | None = None
        self._stderr: IO[bytes] | None = None
        self._reaping: asyncio.Task[Reaped] | None = None
        sandbox.decoders.add(self)

    @property
    def is_alive(self) -> bool:
        return not self._channel or self._channel.is_open

    async def start(self, format: str | None) -> None:
        try:
            self._stderr = _nameless_file()
            ours, theirs = socket.socketpair()
        except OSError as error:
            raise SetupError(f"A decoder cannot be started: {error.strerror}.") from None
        self._channel = ServiceEnd(ours, self._options.max_memory_bytes)
        with theirs:
            order = Fork(preload=sorted(self._sandbox.formats_in_use))
            descriptors = theirs.fileno(), self._stderr.fileno()
            forked = await self._sandbox.order(order, Forked, descriptors)
        self.pid, self._sandbox.broken_formats = forked.pid, forked.broken

    async def warm_up(self, format: str) -> None:
        """Its template has already done all that can be done ahead."""

    async def identify(self, file: int, name: str, size: int) -> str:
        limits = Limits(**{it: int(getattr(self._options, it)) for it in Limits.model_fields})
        name = name[-MAX_NAME:].encode(errors="replace").decode()
        request = Open(name=name, size=size, limits=limits)
        format = (await self._ask(request, Identified, descriptors=[file])).format
        if format not in FORMATS:
            raise internal("a decoder named an unknown format")
        self._sandbox.formats_in_use.add(format)
        return format

    async def next_step(self, result: Message | None = None) -> Draw | Cover:
        """Give it the result of its last task, and get its next one, or at last the cover."""
        step = await self._ask(result, Draw, Cover)
        assert isinstance(step, Draw | Cover)
        return step

    async def encode(self, size: int) -> Encoded:
        return await self._ask(Encode(size=size), Encoded)

    def dismiss(self) -> None:
        # The number stays its own until the template is told to reap it.
        if self.pid and not self._reaping and self._sandbox.is_alive:
            with suppress(OSError):
                os.kill(self.pid, signal.SIGKILL)

    async def close(self) -> None:
        try:
            with suppress(RenderError):
                await self._reap()
        finally:
            for resource in filter(None, [self._channel, self._stderr]):
                resource.close()
        self._sandbox.decoders.discard(self)

    async def _ask(
        self, message: Message | None, *expected: type[Expected], descriptors: Sequence[int] = ()
    ) -> Expected:
        assert self._channel
        try:
            if message:
                await self._channel.send(message, descriptors)
            answer = await self._channel.receive(Failure, *expected)
        except (EOFError, OSError):
            raise await self._cause_of_death() from None
        except ValueError as error:
            raise internal(f"invalid message from a decoder: {type_and_place(error)}") from None
        if isinstance(answer, Failure):
            raise answer.error()
        assert isinstance(answer, expected)
        return answer

    async def _cause_of_death(self) -> RenderError:
        assert self._stderr
        reaped, limit = await self._reap(), self._options.max_memory_bytes
        start = max(0, os.fstat(self._stderr.fileno()).st_size - MAX_DETAIL)
        last_words = os.pread(self._stderr.fileno(), MAX_DETAIL, start).decode(errors="replace")
        cause = f"decoder: {describe_exit(reaped.exit_code)}"
        is_at_cap = reaped.peak_bytes > limit * NEAR_THE_CAP or NO_MEMORY.search(last_words)
        error = out_of_memory(limit, cause) if is_at_cap else _crashed(cause)
        error.detail = last_words
        return error

    async def _reap(self) -> Reaped:
        if not self.pid:
            raise _crashed("decoder: never started")
        if not self._reaping:  # in a task of its own, so that no cancel condemns the template
            self._reaping = asyncio.create_task(self._sandbox.order(Reap(pid=self.pid), Reaped))
        return await asyncio.shield(self._reaping)


def _nameless_file() -> IO[bytes]:
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("stderr"), "rb")
    return tempfile.TemporaryFile()


def _crashed(cause: str) -> RenderError:
    return RenderError(ErrorCode.CRASHED, "The decoder crashed.", cause=cause)
