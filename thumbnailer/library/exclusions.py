"""The keys that `import` passes over."""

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
    return any(fnmatchcase(name, each) for name in key.lower().split("/") for each in CLUTTER)


def is_excluded(key: str, patterns: Iterable[str]) -> bool:
    """A pattern matches a name at any depth; or if it has a `/`, a path from the store's root."""
    names = key.split("/")
    paths = list(accumulate(names, "{}/{}".format))
    return any(
        fnmatchcase(each, pattern.removeprefix("./").strip("/"))
        for pattern in patterns
        for each in (paths if "/" in pattern.rstrip("/") else names)
    )
