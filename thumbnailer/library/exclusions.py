"""The files that `import` and `render` pass over."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import accumulate

# What systems and editors leave beside people's files, in lower case.
CLUTTER = (
    *(".ds_store", "._*", "__macosx", ".spotlight-v100", ".fseventsd", ".trashes", ".trash-*"),
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information"),
    *("~$*", "~wrl*.tmp", ".~lock.*#", "@eadir"),
)


def is_clutter(key: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in key.lower().split("/") for pattern in CLUTTER)


def is_excluded(key: str, patterns: Iterable[str]) -> bool:
    """A pattern with a `/` matches a path from the store's root. Any other matches a name at any
    depth.
    """
    names = key.split("/")
    paths = list(accumulate(names, "{}/{}".format))
    return any(
        fnmatchcase(candidate, pattern.removeprefix("./").strip("/"))
        for pattern in patterns
        for candidate in (paths if "/" in pattern.rstrip("/") else names)
    )
