"""The parser process's request loop."""

import json
import math
import os
import signal
import socket
import sys
import threading
from typing import BinaryIO

from ..options import RenderOptions
from ..wire import SIZES, Header, frame
from .confinement import cap_memory, confine

GRACE_SECONDS = 5


def main(descriptor: str, settings: str) -> None:
    options = RenderOptions(**json.loads(settings))
    with socket.socket(fileno=int(descriptor)) as service:
        cap_memory(options.max_memory_bytes)
        os.environ["VIPS_DISC_THRESHOLD"] = "1000g"  # we may write no temporary file
        try:
            import magic  # noqa: F401 - it runs a program to find its library

            # Confinement covers only the threads started after it, and vips starts some.
            restrictions = confine()
            from .requests import answer
        except (ImportError, OSError) as error:
            _send(service, {"problem": f"{error}. Run `thumbnailer doctor`."}, b"")
            return
        threading.Thread(target=_exit_with_service, daemon=True).start()
        _send(service, {"restrictions": restrictions}, b"")
        while True:
            _, files, _, _ = socket.recv_fds(service, 1, 1)
            header_size, payload_size = SIZES.unpack(_read(service, SIZES.size))
            request = json.loads(_read(service, header_size))
            payload = _read(service, payload_size)
            # Ends us even inside a call that holds the interpreter, if the service cannot.
            signal.alarm(math.ceil(options.timeout) + GRACE_SECONDS)
            file: BinaryIO | None = os.fdopen(files[0], "rb", buffering=0) if files else None
            _send(service, *answer(request, file, payload, options))
            if file:
                file.close()
            signal.alarm(0)


def _exit_with_service() -> None:
    os.read(sys.stdin.fileno(), 1)  # nothing is ever written, so this returns when it dies
    os._exit(0)


def _read(service: socket.socket, size: int) -> bytes:
    return service.recv(size, socket.MSG_WAITALL) if size else b""


def _send(service: socket.socket, header: Header, payload: bytes) -> None:
    service.sendall(frame(header, len(payload)))
    service.sendall(payload)
