"""Ways to run a process with less: a small TMPDIR, few descriptors, or no root powers."""

import os
import resource
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path

import psutil

IS_ROOT = os.geteuid() == 0
WITHOUT_ROOT_POWERS = (
    ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if IS_ROOT else []
)


def with_small_tmpdir(installation, megabytes=96):
    """The file system is mounted for that process alone."""
    folder = installation.cluster.home.with_name("tmp")  # which any user can reach
    folder.mkdir(exist_ok=True)
    namespaces = ["--mount"] if IS_ROOT else ["--mount", "--map-current-user", "--keep-caps"]
    script = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && TMPDIR="$0" exec "$@"'
    return ["unshare", *namespaces, "sh", "-c", script, folder]


@contextmanager
def filled(service, leaving=0):
    """Take all the room in that service's small TMPDIR, but for so many bytes."""
    folder = psutil.Process(service.process.pid).environ()["TMPDIR"]
    path = Path(f"/proc/{service.process.pid}/root{folder}/filler")
    with open(path, "wb", buffering=0) as filler:
        path.unlink()
        with suppress(OSError):
            while True:
                filler.write(bytes(2**20))
        filler.truncate(filler.tell() - leaving)
        yield


@contextmanager
def few_descriptors(process, free=0):
    """Let a process open only this many more files than it has open now."""
    # psutil opens a file before it sets a limit, so it could not lift this one from ourselves.
    limits = resource.prlimit(process.pid, resource.RLIMIT_NOFILE)
    taken = set(map(int, os.listdir(f"/proc/{process.pid}/fd")))
    unused = (number for number in count() if number not in taken)
    lowered = next(islice(unused, free, None)), limits[1]
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, lowered)
    try:
        yield
    finally:
        resource.prlimit(process.pid, resource.RLIMIT_NOFILE, limits)
