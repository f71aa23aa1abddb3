"""The service's end of the parser: a reused child process that can always be killed."""

import asyncio
import json
import os
import socket
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from .errors import ErrorCode, RenderError, SetupError, out_of_memory
from .options import RenderOptions
from .wire import SIZES, Header, frame

# Bounds leaks in native decoders, and how long a subverted parser could live.
MAX_REQUESTS = 1000
MAX_HEADER_BYTES = 2**22
START_TIMEOUT = 60
# What the interpreter and Fontconfig need. Never a credential.
INHERITED = ("HOME", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH")
BOOT = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from thumbnailer.render.parser.main import main; main(*sys.argv[2:])"
)


class ParserProcess:
    def __init__(self, options: RenderOptions) -> None:
        self.restrictions: list[str] = []
        self._options = options
        self._process: asyncio.subprocess.Process | None = None
        self._socket: socket.socket
        self._requests = 0

    async def start(self) -> None:
        """Make sure that a healthy process is waiting for a request."""
        if self._process and self._process.returncode is None and self._requests < MAX_REQUESTS:
            return
        await self.stop()
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-c", BOOT, str(Path(__file__).parents[2])),
                *(str(theirs.fileno()), json.dumps(asdict(self._options))),
                env={name: os.environ[name] for name in INHERITED if name in os.environ},
                stdin=asyncio.subprocess.PIPE,
                # Decoders print parts of what they read.
                stdout=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._requests = 0
        try:
            async with asyncio.timeout(START_TIMEOUT):
                greeting, _ = await self._receive()
        except (EOFError, OSError):
            greeting = {"problem": "it ended at once. Is THUMBNAILER_MAX_MEMORY_BYTES too low?"}
        except BaseException:
            await self.stop()
            raise
        if "problem" in greeting:
            await self.stop()
            raise SetupError(f"The image process cannot start: {greeting['problem']}")
        self.restrictions = greeting["restrictions"]

    async def ask(
        self, request: Header, *, file: int | None = None, payload: bytes = b""
    ) -> tuple[Header, bytes]:
        try:
            return await self._ask(request, file, payload)
        except ConnectionError:  # it was already dying, and never read the request
            with suppress(ConnectionError):
                return await self._ask(request, file, payload)
        raise _crashed()

    async def _ask(self, request: Header, file: int | None, payload: bytes) -> tuple[Header, bytes]:
        await self.start()
        self._requests += 1
        try:
            socket.send_fds(self._socket, [b"?"], [] if file is None else [file])
            message = frame(request, len(payload)) + payload
            await asyncio.get_running_loop().sock_sendall(self._socket, message)
            answer, data = await self._receive()
        except (EOFError, ValueError):
            await self.stop()
            raise _crashed() from None
        except BaseException:
            await self.stop()
            raise
        if error := answer.get("error"):
            raise RenderError(
                ErrorCode(error),
                answer["message"],
                format=answer["format"],
                detail=answer["detail"],
            )
        return answer, data

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            self._socket.close()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _receive(self) -> tuple[Header, bytes]:
        header_size, payload_size = SIZES.unpack(await self._read(SIZES.size))
        if header_size > MAX_HEADER_BYTES or payload_size > self._options.max_memory_bytes:
            raise out_of_memory(self._options.max_memory_bytes)
        return json.loads(await self._read(header_size)), await self._read(payload_size)

    async def _read(self, size: int) -> bytes:
        unfilled = memoryview(buffer := bytearray(size))
        while unfilled:
            count = await asyncio.get_running_loop().sock_recv_into(self._socket, unfilled)
            if not count:
                raise EOFError
            unfilled = unfilled[count:]
        return bytes(buffer)


def _crashed() -> RenderError:
    return RenderError(ErrorCode.CRASHED, "The image process crashed.")
