"""What the parser gives up before it reads a stranger's file.

With Linux's Landlock it can read only code and fonts, and can reach no network, no socket
and no other process. Older kernels enforce the parts that they know.
"""

import ctypes
import os
import resource
import struct
import sys
from contextlib import suppress
from pathlib import Path

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION = PATH_BENEATH = 1
NO_NEW_PRIVILEGES = 38
READ_FILE, READ_FOLDER = 1 << 2, 1 << 3

# Landlock's version, and how many kinds of access it knows from then on.
FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}
NETWORK_RIGHTS = {4: 2, 10: 4}
SCOPES = {6: 2}
RESTRICTIONS = {1: "files", 4: "TCP", 6: "signals", 9: "Unix sockets", 10: "UDP"}

READABLE = (
    *("/usr", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/magic", "/etc/localtime"),
    *("/etc/fonts", "/var/cache/fontconfig", "~/.cache/fontconfig", "~/.config/fontconfig"),
    *("~/.fonts", "~/.local/share/fonts", "/sys/devices/system/cpu", "/proc/cpuinfo"),
    "/dev/urandom",
)


def cap_memory(limit: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # already lower, or macOS
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def confine() -> list[str]:
    """Restrict this process for good, and return what the kernel now keeps from it."""
    if sys.platform != "linux":
        return []
    libc = ctypes.CDLL(None)
    version: int = libc.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), ASK_VERSION)
    if version < 1:
        return []
    denied = struct.pack(
        "QQQ", *(_all_known(rights, version) for rights in (FILE_RIGHTS, NETWORK_RIGHTS, SCOPES))
    )
    ruleset = libc.syscall(CREATE_RULESET, denied, ctypes.c_size_t(len(denied)), 0)
    for path in _readable_paths():
        with suppress(OSError):
            place = os.open(path, os.O_PATH)
            rights = READ_FILE | (READ_FOLDER if os.path.isdir(path) else 0)
            libc.syscall(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
            os.close(place)
    libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    if libc.syscall(RESTRICT_SELF, ruleset, 0):
        return []
    os.close(ruleset)
    return [name for since, name in RESTRICTIONS.items() if version >= since]


def _all_known(rights: dict[int, int], version: int) -> int:
    return (1 << max((count for since, count in rights.items() if version >= since), default=0)) - 1


def _readable_paths() -> list[str]:
    package = Path(__file__).parents[2]
    # In a checkout, the folder above the package may hold the operator's secrets.
    is_checkout = (package.parent / "pyproject.toml").exists()
    code = [path for path in sys.path if not (is_checkout and Path(path) == package.parent)]
    fonts = [os.environ.get(name, "") for name in ("FONTCONFIG_FILE", "FONTCONFIG_PATH")]
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    own = [str(package), f"{sys.base_prefix}/lib"]
    return [*map(os.path.expanduser, READABLE), *own, *code, *fonts, *libraries]
