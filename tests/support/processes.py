import asyncio
import inspect
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import playwright
import psutil

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("thumbnailer"))
# pg-boss needs a newer Node than most systems have.
NODE = str(Path(playwright.__file__).with_name("driver") / "node")


def environment(**settings):
    return os.environ | {
        f"THUMBNAILER_{name.upper()}": str(value) for name, value in settings.items()
    }


def thumbnailer(*arguments, cwd=None, **settings):
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(**settings),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=150,
    )


async def eventually(check, timeout=45):
    """Return the first true result of `check`. The timeout only keeps a failure from hanging."""
    deadline = time.monotonic() + timeout
    while True:
        result = check()
        if result := (await result if inspect.isawaitable(result) else result):
            return result
        assert time.monotonic() < deadline, f"never came true: {inspect.getsource(check).strip()}"
        await asyncio.sleep(0.02)


def is_running(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


async def kill(*processes):
    """Wait for the deaths too. On a busy machine, a killed process looks alive for a while."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    await eventually(lambda: not any(map(is_running, processes)))


def descendants(containing="", *, without="\0", of=None):
    found = []
    for process in psutil.Process(of).children(recursive=True):
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            if containing in command and without not in command and is_running(process):
                found.append(process)
    return found


def browsers(of=None):
    # A browser's child looks just like it between fork and exec, so go by the parent too.
    parents = {driver.pid for driver in descendants("run-driver", of=of)}
    found = []
    for process in descendants("--remote-debugging-pipe", without="--type=", of=of):
        with suppress(psutil.Error):
            if process.ppid() in parents:
                found.append(process)
    return found


def drivers():
    return descendants("run-driver")


def fork_servers(of=None):
    return [each for each in psutil.Process(of).children() if _is_sandboxed_python(each)]


def decoders(of=None):
    """They are forks of the fork server, so they have its command."""
    children = [child for fork_server in fork_servers(of) for child in fork_server.children()]
    return [each for each in children if _is_sandboxed_python(each)]


def _is_sandboxed_python(process):
    with suppress(psutil.Error):
        return "fork_server_main" in " ".join(process.cmdline()) and is_running(process)
    return False


async def freeze_next_decoder(of=None):
    """Suspend the decoder that will get the next document, and return it."""
    [decoder] = await eventually(lambda: len(found := decoders(of)) == 1 and found)
    decoder.suspend()
    return decoder


async def busy_decoder(of=None):
    def has_worked(decoder):
        with suppress(psutil.Error):
            return decoder.cpu_times().user > 0.2

    return await eventually(lambda: next(filter(has_worked, decoders(of)), None))


async def kill_busy_decoder(of=None):
    (await busy_decoder(of)).kill()
