"""The template process: it imports the libraries, reads no document, and forks a decoder for each.

It must run no vips operation: that starts threads, and a fork would then deadlock.
"""

import gc
import os
import resource
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from ....errors import type_and_place
from ...errors import SetupError
from ...formats.registry import FORMATS
from ...messages import Failure
from .channel import ChildEnd
from .confinement import Confinement
from .orders import Confined, Fork, Forked, Reap, Reaped


def main(descriptor: str, max_memory_bytes: str, sandbox: str) -> None:
    service = ChildEnd(int(descriptor))
    os.environ["VIPS_DISC_THRESHOLD"] = "1000g"  # a decoder may write no temporary file
    try:
        import magic  # noqa: F401 - it runs a program to find its library

        # A process with threads cannot enter a user namespace, so this precedes other libraries.
        confinement = Confinement(int(max_memory_bytes))
        if sandbox == "required":
            confinement.require()
        from . import decoder_main  # noqa: F401
    except SetupError as error:
        return service.send(Failure.of(error))
    except (ImportError, OSError) as error:
        problem = SetupError(f"Decoders cannot start: {ascii(str(error))[1:-1]:.200}.")
        return service.send(Failure.of(problem))
    service.send(Confined(layers=confinement.layers))

    while True:
        match service.receive(Fork, Reap):
            case Fork(preload=formats):
                broken = _preload(formats)
                gc.freeze()  # or each decoder's first collection would copy all our memory
                if not (pid := os.fork()):
                    _become_decoder(service, confinement)
                for each in service.descriptors:
                    os.close(each)
                service.send(Forked(pid=pid, broken=broken))
            case Reap(pid=pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                _, status, usage = os.wait4(pid, 0)
                exit_code = os.waitstatus_to_exitcode(status)
                service.send(Reaped(exit_code=exit_code, peak_bytes=_peak_bytes(usage)))


def _preload(formats: list[str]) -> dict[str, str]:
    broken = {}
    for name in formats:
        try:
            FORMATS[name].load()
        except Exception as error:
            broken[name] = f"{type_and_place(error)} {getattr(error, 'name', '') or ''}".strip()
    return broken


def _become_decoder(template: ChildEnd, confinement: Confinement) -> NoReturn:
    from .decoder_main import serve

    try:
        connection, stderr = template.descriptors
        template.close()
        os.dup2(stderr, sys.stderr.fileno())
        confinement.enter()
        serve(ChildEnd(connection))
    except Exception as error:
        print(type_and_place(error), file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def _peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1024 if sys.platform == "linux" else 1)
