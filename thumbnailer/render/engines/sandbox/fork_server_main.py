"""The fork server's process. It reads no document, and forks a child for each."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple, NoReturn

from ....errors import type_and_location
from ...errors import SetupError
from ...formats.registry import FORMATS
from ...messages import ErrorReport
from .child_channel import ChildChannel
from .memory import peak_bytes
from .protocol import Configure, Fork, Forked, Ready, Reap, Reaped


class ChildProgram(NamedTuple):
    layers: list[str]
    serve: Callable[[ChildChannel], None]
    """The function that each child runs."""


def main(program_module: str, descriptor: str) -> None:
    parent = ChildChannel(int(descriptor))
    try:
        program: ChildProgram = import_module(program_module).set_up(parent.receive(Configure))
    except SetupError as error:
        return parent.send(ErrorReport.of(error))
    except (ImportError, OSError) as error:
        problem = SetupError(f"A library cannot be loaded: {error}.")
        return parent.send(ErrorReport.of(problem))
    parent.send(Ready(layers=program.layers))

    while True:
        match parent.receive(Fork, Reap):
            case Fork(preload=formats):
                broken = _preload(formats)
                # Otherwise each child's first garbage collection would copy all our memory.
                gc.freeze()
                if not (pid := os.fork()):
                    _become_child(parent, program)
                for received in parent.descriptors:
                    os.close(received)
                parent.send(Forked(pid=pid, broken=broken))
            case Reap(pid=pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                _, status, usage = os.wait4(pid, 0)
                exit_code = os.waitstatus_to_exitcode(status)
                parent.send(Reaped(exit_code=exit_code, peak_bytes=peak_bytes(usage)))


def _preload(formats: list[str]) -> dict[str, str]:
    broken = {}
    for name in formats:
        try:
            FORMATS[name].load()
        except Exception as error:
            broken[name] = f"{type_and_location(error)} {getattr(error, 'name', '') or ''}".strip()
    return broken


def _become_child(server: ChildChannel, program: ChildProgram) -> NoReturn:
    try:
        connection, stderr = server.descriptors
        server.close()
        os.dup2(stderr, sys.stderr.fileno())
        program.serve(ChildChannel(connection))
    except Exception as error:
        print(type_and_location(error), file=sys.stderr, flush=True)
    finally:
        os._exit(1)
