"""Takes away a child's access before it reads a stranger's file.

Namespaces and Landlock each keep it from every file except code, fonts and its scratch folder. We
use whichever of the two the kernel offers. A list of allowed system calls keeps it from the network
and from other processes.
"""

import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...errors import SetupError
from .. import PACKAGE
from . import linux
from .protocol import Configure

NOBODY = 65534
NAMESPACES, LANDLOCK, SECCOMP = "namespaces", "Landlock", "seccomp"
MAX_STDERR_BYTES = 2**20

READABLE = (
    *("/usr", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/magic", "/etc/localtime"),
    *("/etc/fonts", "/var/cache/fontconfig", "~/.cache/fontconfig", "~/.config/fontconfig"),
    *("~/.fonts", "~/.local/share/fonts", "/sys/devices/system/cpu", "/proc/cpuinfo"),
    "/dev/urandom",
)
# None of these calls makes a socket or a process, or changes a file.
SYSTEM_CALLS = """
    read readv pread64 preadv write writev lseek close dup dup2 dup3 pipe pipe2 eventfd2 fadvise64
    open openat access faccessat faccessat2 stat lstat fstat newfstatat statx statfs fstatfs
    readlink readlinkat getdents getdents64 getcwd recvfrom recvmsg sendto getsockname
    poll ppoll select pselect6 futex nanosleep clock_nanosleep restart_syscall exit exit_group
    brk mmap mremap munmap mprotect madvise membarrier rseq set_robust_list set_tid_address
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack sched_yield sched_getaffinity getcpu
    getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid getrandom getrusage
    clock_gettime clock_getres gettimeofday time times uname sysinfo
"""
SCRATCH_CALLS = """
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync pwrite64 umask
"""
ANY = 2**64 - 1
THREAD = 0x10000
# These `fcntl` commands concern only the descriptor. Others could direct signals at a process.
DESCRIPTOR_COMMANDS = (0, 1, 2, 3, 4, 1030)

REFUSAL = (
    "Decoders cannot be confined: {}. Only if you accept the risk, set "
    "THUMBNAILER_DECODER_SANDBOX=false."
)


class WritableFolder(NamedTuple):
    folder: str
    max_file_bytes: int


class Confinement:
    """The constructor applies what a fork server's children can share. Each child then calls
    `enter`.
    """

    def __init__(
        self, request: Configure, code: list[str], scratch: WritableFolder | None = None
    ) -> None:
        self.layers: list[str] = []
        self._max_file_bytes = scratch.max_file_bytes if scratch else MAX_STDERR_BYTES
        self._ruleset: int | None = None
        self._filter: linux.SystemCallFilter | None = None
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_DATA, request.max_memory_bytes)
        writable = [scratch.folder] if scratch else []
        if scratch and os.geteuid() == 0:
            for path in Path(scratch.folder), *Path(scratch.folder).rglob("*"):
                os.chown(path, NOBODY, NOBODY)
        if sys.platform == "linux":
            self._confine(code, writable)
        else:
            _leave_root()
        if request.must_confine:
            self._require_layers()

    def enter(self) -> None:
        """Confine a child that has just been forked. Each child gets its own Landlock domain."""
        _limit(resource.RLIMIT_FSIZE, self._max_file_bytes)
        if sys.platform == "linux":
            linux.die_with_parent(signal.SIGKILL)
        if self._ruleset is not None:
            linux.enter_landlock(self._ruleset)
        if self._filter:
            # The child must be able to abort, which is how some libraries report that memory has
            # run out.
            self._filter.allow("tgkill", (0, ANY, os.getpid()))
            self._filter.enter()

    def _confine(self, code: list[str], writable: list[str]) -> None:
        readable = _readable_paths(code)
        with suppress(OSError):
            self._filter = _system_call_filter(SYSTEM_CALLS + SCRATCH_CALLS * bool(writable))
            self.layers.append(SECCOMP)
        with suppress(OSError):
            linux.enter_namespaces(readable, writable)
            self.layers.append(NAMESPACES)
        with suppress(OSError):
            self._ruleset = linux.landlock_ruleset(readable, writable)
            self.layers.append(LANDLOCK)
        linux.keep_capabilities_on_setuid()
        _leave_root()
        try:
            # If our code is in root's home, `nobody` cannot reach it unless namespaces have mounted
            # it elsewhere. Then we keep the capability to read any folder.
            is_in_reach = all(os.access(path, os.R_OK) for path in code if path in readable)
            linux.set_capabilities(0 if is_in_reach else linux.READ_ANY_FOLDER)
        except OSError:
            message = "Decoders run as `nobody` under root, and that user cannot read our code."
            raise SetupError(message) from None

    def _require_layers(self) -> None:
        if NAMESPACES not in self.layers and LANDLOCK not in self.layers:
            reason = (
                "that needs Linux with Landlock, or permission to create user and mount "
                "namespaces. In a container without Landlock, allow `mount` in the seccomp profile"
            )
            raise SetupError(REFUSAL.format(reason))
        if SECCOMP not in self.layers:
            raise SetupError(REFUSAL.format("install libseccomp2"))


def _system_call_filter(names: str) -> linux.SystemCallFilter:
    rules = linux.SystemCallFilter()
    for name in names.split():
        rules.allow(name)
    rules.allow("clone", (0, THREAD, THREAD))
    # It may read its own limits, but not set any.
    rules.allow("prlimit64", (0, ANY, 0), (2, ANY, 0))
    for command in DESCRIPTOR_COMMANDS:
        rules.allow("fcntl", (1, ANY, command))
    return rules


def _leave_root() -> None:
    if os.geteuid():
        return
    try:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    except OSError:
        raise SetupError("Decoders never run as root. Run as another user.") from None


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError):  # The limit may be lower already, and macOS refuses some limits.
        resource.setrlimit(kind, (most, most))


def python_paths() -> list[str]:
    # In a checkout, the folder above the package may hold the operator's secrets, so it is left
    # out.
    is_checkout = (PACKAGE.parent / "pyproject.toml").exists()
    libraries = [path for path in sys.path if not (is_checkout and Path(path) == PACKAGE.parent)]
    return [str(PACKAGE), f"{sys.base_prefix}/lib", *libraries]


def _readable_paths(code: list[str]) -> list[str]:
    fonts = [os.environ.get(name, "") for name in ("FONTCONFIG_FILE", "FONTCONFIG_PATH")]
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    paths = filter(os.path.exists, [*map(os.path.expanduser, READABLE), *code, *fonts, *libraries])
    return [form(path) for path in paths for form in (os.path.abspath, os.path.realpath)]
