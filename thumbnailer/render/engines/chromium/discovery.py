"""Finds Chromium's headless shell."""

import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ...errors import SetupError

NAMES = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
# Debian's command is a shell script that starts the binary in this folder as a child. We run the
# binary directly, so that the process we watch is the browser itself.
WRAPPED_IN = Path("/usr/lib/chromium")


def find_browser(configured: str | None) -> Path:
    if configured:
        if found := shutil.which(configured):
            return _unwrapped(Path(found))
        raise SetupError(f"THUMBNAILER_BROWSER_PATH is not an executable file: {configured}")
    for name in NAMES:
        if found := shutil.which(name):
            return _unwrapped(Path(found))
    for path in _playwright_downloads():
        return path
    raise SetupError(
        "Chromium's headless shell was not found. Install it with `apt install "
        "chromium-headless-shell` or `playwright install --with-deps --only-shell chromium`, "
        "or set THUMBNAILER_BROWSER_PATH."
    )


def _unwrapped(command: Path) -> Path:
    binary = WRAPPED_IN / command.name
    is_debians = command.resolve().parent == Path("/usr/bin") and binary.is_file()
    return binary if is_debians else command.absolute()


def _playwright_downloads() -> Iterator[Path]:
    home = Path(os.path.expanduser("~"))
    roots = [
        Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache") / "ms-playwright",
        home / "Library/Caches/ms-playwright",
    ]
    if (spec := find_spec("playwright")) and spec.origin:
        roots.insert(0, Path(spec.origin).parent / "driver/package/.local-browsers")
    if chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        roots.insert(0, Path(chosen).absolute())
    for root in roots:
        for name in NAMES:
            yield from sorted(root.glob(f"chromium_headless_shell-*/*/{name}"), reverse=True)
