"""Starts and ends Python processes that inherit none of our credentials."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from . import PACKAGE

# The only environment variables that are passed on. The interpreter and Fontconfig need them.
INHERITED = ("HOME", "LD_LIBRARY_PATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH")


async def start_python(
    code: str, *arguments: object, descriptor: int | None = None
) -> asyncio.subprocess.Process:
    """Run `code` with this same copy of the package. The arguments and descriptor are
    `sys.argv[2:]`.
    """
    descriptors = [] if descriptor is None else [descriptor]
    # The package's parent folder is on the path only while the package is imported. So this copy
    # wins over any other, and nothing else in that folder can shadow a library.
    find_package = (
        "import sys; sys.path.insert(0, sys.argv[1]); import thumbnailer; del sys.path[0]; "
    )
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", find_package + code, str(PACKAGE.parent)),
        *map(str, [*arguments, *descriptors]),
        env={name: os.environ[name] for name in INHERITED if name in os.environ},
        stdin=asyncio.subprocess.DEVNULL,
        # Output is discarded, because decoders print parts of what they read.
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.DEVNULL,
        pass_fds=descriptors,
        cwd="/",
        start_new_session=True,
    )


async def stop(process: asyncio.subprocess.Process) -> int:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)
    return await process.wait()


def describe_exit(code: int) -> str:
    return f"exit status {code}" if code >= 0 else f"signal {-code} ({signal.strsignal(-code)})"
