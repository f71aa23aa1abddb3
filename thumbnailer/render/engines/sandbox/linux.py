"""The kernel's three ways to confine a process. Each raises `OSError` where it is not available."""

import ctypes
import errno
import os
import struct
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)

NEW_MOUNTS, NEW_IPC, NEW_USERS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
READ_ONLY, NO_SETUID, REMOUNT, BIND, RECURSIVE, PRIVATE = 1, 2, 32, 0x1000, 0x4000, 0x40000
# A remount in a user namespace must repeat these flags. `statvfs` and `mount` number them alike.
LOCKED_FLAGS = 2 | 4 | 8
SET_PARENT_DEATH_SIGNAL, SET_KEEP_CAPABILITIES, SET_NO_NEW_PRIVILEGES = 1, 8, 38
CLOSE_ON_EXEC = 1
CAPABILITIES_VERSION = 0x20080522
READ_ANY_FOLDER = 1 << 2

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION = PATH_BENEATH = 1
READ_FILE, READ_FOLDER = 1 << 2, 1 << 3
# The rights to write a file, to remove or make a folder or file, to move, and to truncate.
CHANGE_FILES = sum(1 << bit for bit in (1, 4, 5, 7, 8, 13, 14))
# For each Landlock version that added some, how many kinds of access it knows.
FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}
SCOPES = {6: 2}

ALLOW, FAIL_WITH = 0x7FFF0000, 0x50000
MASKED_EQUAL = 7

# An argument's position, a mask, and the value that the masked argument must have.
Condition = tuple[int, int, int]


def release_free_memory() -> None:
    """Give the system back what glibc keeps for reuse. Other C libraries keep little."""
    if trim := getattr(LIBC, "malloc_trim", None):
        trim(0)


def memory_file(name: str) -> int:
    """Return a descriptor. Some Pythons, such as conda-forge's, lack `os.memfd_create`."""
    return _checked(LIBC.memfd_create(name.encode(), CLOSE_ON_EXEC))


def enter_namespaces(readable: list[str], writable: list[str]) -> None:
    """Drop the network, and move to a root folder that holds only these paths."""
    user, group = os.geteuid(), os.getegid()
    _checked(LIBC.unshare(NEW_MOUNTS | NEW_IPC | NEW_NETWORK | (NEW_USERS if user else 0)))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _mount(None, "/", RECURSIVE | PRIVATE)
    # The new root is mounted on /dev, because every system has it and it holds no code or font.
    root, places = "/dev", {path: os.open(path, os.O_PATH) for path in readable + writable}
    umask = os.umask(0o022)
    try:
        _checked(LIBC.mount(b"tmpfs", root.encode(), b"tmpfs", NO_SETUID, b"mode=755"))
        for path, place in sorted(places.items()):
            # If the path exists already, it was mounted along with a folder above it.
            if path in writable or not os.path.lexists(root + path):
                flags = 0 if path in writable else READ_ONLY
                _bind(f"/proc/self/fd/{place}", Path(root + path), flags)
        _mount(None, root, REMOUNT | BIND | READ_ONLY | NO_SETUID)
        os.chroot(root)
        os.chdir("/")
    finally:
        os.umask(umask)
        for place in places.values():
            os.close(place)


def keep_capabilities_on_setuid() -> None:
    _prctl(SET_KEEP_CAPABILITIES, 1)


def set_capabilities(capabilities: int) -> None:
    """Keep only these capabilities, with no way to gain others."""
    _prctl(SET_NO_NEW_PRIVILEGES, 1)
    sets = struct.pack("6I", capabilities, capabilities, 0, 0, 0, 0)
    _checked(LIBC.capset(struct.pack("Ii", CAPABILITIES_VERSION, 0), sets))


def die_with_parent(signal: int) -> None:
    _prctl(SET_PARENT_DEATH_SIGNAL, signal)


def landlock_ruleset(readable: list[str], writable: list[str]) -> int:
    """Return a ruleset for `enter_landlock` that allows these paths and nothing else."""
    version = _checked(LIBC.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), ASK_VERSION))
    denied = struct.pack("QQQ", _known(FILE_RIGHTS, version), 0, _known(SCOPES, version))
    ruleset = _checked(LIBC.syscall(CREATE_RULESET, denied, ctypes.c_size_t(len(denied)), 0))
    for path in filter(os.path.exists, readable + writable):
        place = os.open(path, os.O_PATH)
        rights = READ_FILE | (READ_FOLDER if os.path.isdir(path) else 0)
        if path in writable:
            rights |= CHANGE_FILES & _known(FILE_RIGHTS, version)
        LIBC.syscall(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
        os.close(place)
    return ruleset


def enter_landlock(ruleset: int) -> None:
    _checked(LIBC.syscall(RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


class SystemCallFilter:
    """Fails every call that was not allowed, as if the kernel did not have it."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL("libseccomp.so.2")
        self._library.seccomp_init.restype = ctypes.c_void_p
        self._rules = ctypes.c_void_p(self._library.seccomp_init(FAIL_WITH | errno.ENOSYS))

    def allow(self, name: str, *conditions: Condition) -> None:
        number = self._library.seccomp_syscall_resolve_name(name.encode())
        if number >= 0:  # A negative number means that this kind of processor has no such call.
            packed = b"".join(
                struct.pack("IIQQ", at, MASKED_EQUAL, *comparison) for at, *comparison in conditions
            )
            add = self._library.seccomp_rule_add_array
            _seccomp_checked(add(self._rules, ALLOW, number, len(conditions), packed))

    def enter(self) -> None:
        _seccomp_checked(self._library.seccomp_load(self._rules))


def _bind(source: str, target: Path, flags: int) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.mkdir(exist_ok=True) if os.path.isdir(source) else target.touch()
    _mount(source, str(target), BIND | RECURSIVE)
    locked = os.statvfs(target).f_flag & LOCKED_FLAGS
    _mount(None, str(target), REMOUNT | BIND | NO_SETUID | flags | locked)


def _mount(source: str | None, target: str, flags: int) -> None:
    named = source and source.encode()
    _checked(LIBC.mount(named, os.fsencode(target), None, ctypes.c_ulong(flags), None))


def _prctl(option: int, value: int) -> None:
    _checked(LIBC.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def _known(rights: dict[int, int], version: int) -> int:
    return (1 << max((count for since, count in rights.items() if version >= since), default=0)) - 1


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _seccomp_checked(result: int) -> None:
    if result < 0:
        raise OSError(-result, os.strerror(-result))
