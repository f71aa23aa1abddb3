"""A template process: it reads no document, and forks a child for each."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple, NoReturn

from ....errors import type_and_place
from ...errors import SetupError
from ...formats.registry import FORMATS
from ...messages import Failure
from .child_end import ChildEnd
from .memory import peak_bytes
from .orders import Fork, Forked, Ready, Reap, Reaped, SetUp


class Role(NamedTuple):
    layers: list[str]
    serve: Callable[[ChildEnd], None]
    """What each child does."""


def main(role_module: str, descriptor: str) -> None:
    service = ChildEnd(int(descriptor))
    try:
        role: Role = import_module(role_module).set_up(service.receive(SetUp))
    except SetupError as error:
        return service.send(Failure.of(error))
    except (ImportError, OSError) as error:
        problem = SetupError(f"A library cannot be loaded: {ascii(str(error))[1:-1]:.200}.")
        return service.send(Failure.of(problem))
    service.send(Ready(layers=role.layers))

    while True:
        match service.receive(Fork, Reap):
            case Fork(preload=formats):
                broken = _preload(formats)
                gc.freeze()  # or each child's first collection would copy all our memory
                if not (pid := os.fork()):
                    _become_child(service, role)
                for each in service.descriptors:
                    os.close(each)
                service.send(Forked(pid=pid, broken=broken))
            case Reap(pid=pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                _, status, usage = os.wait4(pid, 0)
                exit_code = os.waitstatus_to_exitcode(status)
                service.send(Reaped(exit_code=exit_code, peak_bytes=peak_bytes(usage)))


def _preload(formats: list[str]) -> dict[str, str]:
    broken = {}
    for name in formats:
        try:
            FORMATS[name].load()
        except Exception as error:
            broken[name] = f"{type_and_place(error)} {getattr(error, 'name', '') or ''}".strip()
    return broken


def _become_child(template: ChildEnd, role: Role) -> NoReturn:
    try:
        connection, stderr = template.descriptors
        template.close()
        os.dup2(stderr, sys.stderr.fileno())
        role.serve(ChildEnd(connection))
    except Exception as error:
        print(type_and_place(error), file=sys.stderr, flush=True)
    finally:
        os._exit(1)
