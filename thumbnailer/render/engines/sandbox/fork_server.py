"""The service's side of a fork server, and of each child that it forks."""

import asyncio
import os
import re
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import psutil

from ....errors import type_and_location
from ...errors import ErrorCode, RenderError, SetupError, internal, out_of_memory
from ...messages import MAX_DETAIL, ErrorReport, Expected, Message, answer_or_raise
from ...options import RenderOptions
from ..processes import describe_exit, start_python, stop
from .linux import memory_file
from .memory import is_near_cap
from .parent_channel import ParentChannel
from .protocol import Configure, Fork, Forked, Ready, Reap, Reaped

START_TIMEOUT = 60
# It preloads the libraries of each format in use. Those for Office and photos take less than this.
MAX_GROWTH = 6 * 2**20
# Native code prints one of these as it aborts for lack of memory.
NO_MEMORY = re.compile("failed to allocate|bad_alloc|memory allocation|MemoryError|creating thread")


class ForkServer:
    """Base class for an engine that forks its children. Subclasses implement `new_child`."""

    program_module: str
    """The module whose `set_up` prepares the fork server, and returns what its children are to run.
    """
    child_name: str

    def __init__(self, options: RenderOptions) -> None:
        self.options = options
        self.layers: list[str] = []
        self.children: set[ForkedChild] = set()
        self._process: asyncio.subprocess.Process | None = None
        self._channel: ParentChannel | None = None
        self._lock = asyncio.Lock()
        self._first_bytes = 0

    @property
    def is_alive(self) -> bool:
        return bool(self._channel and self._channel.is_open)

    @property
    def has_grown(self) -> bool:
        return self._resident_bytes() > self._first_bytes + MAX_GROWTH

    async def start(self) -> None:
        ours, theirs = socket.socketpair()
        self._channel = ParentChannel(ours, 0)
        with theirs:
            code = f"from {__package__}.fork_server_main import main; main(*sys.argv[2:])"
            self._process = await start_python(
                code, self.program_module, descriptor=theirs.fileno()
            )
        request = Configure(
            max_memory_bytes=int(self.options.max_memory_bytes),
            must_confine=self.options.decoder_sandbox,
        )
        try:
            self.layers = (await self.request(request, Ready)).layers
        except SetupError:
            raise
        except RenderError as error:
            message = f"No {self.child_name} can start. Is THUMBNAILER_MAX_MEMORY_BYTES too low?"
            raise SetupError(message, cause=error.cause) from None
        self._first_bytes = self._resident_bytes()

    async def close(self) -> None:
        for child in list(self.children):
            await child.close()
        if self._channel:
            self._channel.close()
        if self._process:
            await stop(self._process)

    async def request(
        self, request: Message, expected: type[Expected], descriptors: Sequence[int] = ()
    ) -> Expected:
        """Send a request to the fork server, and return its answer.

        On an error or a cancellation, close the channel, or the next caller would read this answer.
        """
        assert self._channel and self._process
        async with self._lock:
            try:
                async with asyncio.timeout(START_TIMEOUT):
                    await self._channel.send(request, descriptors)
                    answer = await self._channel.receive(expected, ErrorReport)
                    return answer_or_raise(answer, expected)
            except BaseException as error:
                self._channel.close()
                if not isinstance(error, EOFError | OSError):
                    raise
        raise self.crashed(f"fork server: {describe_exit(await stop(self._process))}")

    def crashed(self, cause: str) -> RenderError:
        return RenderError(ErrorCode.CRASHED, f"The {self.child_name} crashed.", cause=cause)

    def _resident_bytes(self) -> int:
        with suppress(psutil.Error, OSError):  # /proc may hide it, or we may lack a descriptor.
            return psutil.Process(self._process.pid).memory_info().rss if self._process else 0
        return 0


class ForkedChild:
    """Base class for a child of a fork server. Subclasses implement `start`."""

    def __init__(self, server: ForkServer) -> None:
        self.options = server.options
        self._server = server
        self._pid: int | None = None
        self._channel: ParentChannel | None = None
        self._stderr: IO[bytes] | None = None
        self._reaping: asyncio.Task[Reaped] | None = None
        server.children.add(self)

    @property
    def is_alive(self) -> bool:
        # A dead child's socket stays open until the last of its threads has gone, so check its
        # status too.
        with suppress(psutil.Error, OSError):  # /proc may hide it, or we may lack a descriptor.
            if self._pid and psutil.Process(self._pid).status() == psutil.STATUS_ZOMBIE:
                return False
        return not self._channel or self._channel.is_open

    def abort(self) -> None:
        # No other process can get this pid until the fork server has been told to reap the child.
        if self._pid and not self._reaping and self._server.is_alive:
            with suppress(OSError):
                os.kill(self._pid, signal.SIGKILL)

    async def close(self) -> None:
        try:
            with suppress(RenderError):
                await self._reap()
        finally:
            for resource in filter(None, [self._channel, self._stderr]):
                resource.close()
        self._server.children.discard(self)

    async def fork(self, request: Fork) -> Forked:
        try:
            self._stderr = _nameless_file()
            ours, theirs = socket.socketpair()
        except OSError as error:
            raise SetupError(f"A process cannot be started: {error.strerror}.") from None
        self._channel = ParentChannel(ours, self.options.max_file_bytes)
        with theirs:
            forked = await self._server.request(
                request, Forked, [theirs.fileno(), self._stderr.fileno()]
            )
        self._pid = forked.pid
        return forked

    async def ask(
        self, message: Message | None, *expected: type[Expected], descriptors: Sequence[int] = ()
    ) -> Expected:
        answer = await self.exchange(message, *expected, descriptors=descriptors)
        return answer_or_raise(answer, *expected)

    async def exchange(
        self, message: Message | None, *expected: type[Message], descriptors: Sequence[int] = ()
    ) -> Message:
        """Return the answer, even an `ErrorReport`. If this raises, the child is beyond use."""
        assert self._channel
        try:
            if message:
                await self._channel.send(message, descriptors)
            return await self._channel.receive(ErrorReport, *expected)
        except (EOFError, OSError):
            raise await self._crash_error() from None
        except ValueError as error:
            name = self._server.child_name
            raise internal(f"invalid message from a {name}: {type_and_location(error)}") from None

    async def _crash_error(self) -> RenderError:
        assert self._stderr
        reaped, limit = await self._reap(), self.options.max_memory_bytes
        if self._stderr.closed:
            return self._server.crashed("closed in mid-render")
        start = max(0, os.fstat(self._stderr.fileno()).st_size - MAX_DETAIL)
        stderr_tail = os.pread(self._stderr.fileno(), MAX_DETAIL, start).decode(errors="replace")
        cause = f"{self._server.child_name}: {describe_exit(reaped.exit_code)}"
        is_at_cap = is_near_cap(reaped.peak_bytes, limit) or NO_MEMORY.search(stderr_tail)
        error = out_of_memory(limit, cause) if is_at_cap else self._server.crashed(cause)
        error.detail = stderr_tail
        return error

    async def _reap(self) -> Reaped:
        if not self._pid:
            raise self._server.crashed("never started")
        # This runs in a task of its own, because a cancelled request would close the fork server.
        if not self._reaping:
            self._reaping = asyncio.create_task(self._server.request(Reap(pid=self._pid), Reaped))
        return await asyncio.shield(self._reaping)


def _nameless_file() -> IO[bytes]:
    """On Linux it is in memory, so that a full TMPDIR does not keep a child from starting."""
    return (
        os.fdopen(memory_file("stderr"), "rb")
        if sys.platform == "linux"
        else tempfile.TemporaryFile()
    )
