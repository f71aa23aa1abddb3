"""Which files `render` reads, and where each thumbnail goes."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from ..errors import ConfigurationError
from ..render import PictureFormat

# This leaves room for a number and the extension within a file system's limit of 255 bytes.
MAX_NAME_BYTES = 240
FORMATS_BY_EXTENSION: dict[str, PictureFormat] = {".jpg": "jpeg", ".jpeg": "jpeg", ".png": "png"}


def plan_outputs(paths: list[str], out: str | None, sheet: Path | None) -> list[tuple[str, Path]]:
    """Pair each input with an output that is neither an input nor another output."""
    is_folder = out is None or out.endswith("/") or os.path.isdir(out)
    folder = Path(out or "")
    inputs = [pair for path in paths for pair in _files_under(path, skipping=folder)]
    taken = {os.path.realpath(path) for path, _ in inputs}

    def reserve(output: Path) -> bool:
        is_free = (real := os.path.realpath(output)) not in taken
        taken.add(real)
        return is_free

    if sheet and not reserve(sheet):
        raise ConfigurationError(f"--sheet would overwrite the input {sheet}")
    if not inputs:
        raise ConfigurationError("There are no files to draw.")
    if not is_folder:
        if len(paths) > 1 or os.path.isdir(paths[0]):
            raise ConfigurationError(f"Several thumbnails need a folder. Use `-o {out}/`.")
        if not reserve(folder):
            raise ConfigurationError(f"-o would overwrite {out}, which this run also uses.")
        return [(paths[0], folder)]
    return [(path, next(filter(reserve, _names(folder / name)))) for path, name in inputs]


def format_of(output: Path) -> PictureFormat:
    return FORMATS_BY_EXTENSION.get(output.suffix.lower(), "webp")


def write_whole(output: Path, data: bytes) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    # A device such as /dev/null must be written to, and not replaced.
    if output.exists() and not output.is_file():
        output.write_bytes(data)
        return
    partial = output.with_name(f".thumbnailer-{os.getpid()}.tmp")
    try:
        partial.write_bytes(data)
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def _files_under(path: str, skipping: Path) -> Iterator[tuple[str, str]]:
    """Yield each file's path, and its name in the mirrored tree."""
    if not os.path.isdir(path):
        yield path, os.path.basename(path) or "file"
        return
    unreadable: list[OSError] = []
    for parent, folders, files in os.walk(path, onerror=unreadable.append):
        # An output folder inside the input holds the thumbnails of an earlier run, so we skip it.
        folders[:] = sorted(
            name
            for name in folders
            if skipping == Path() or Path(parent, name).resolve() != skipping.resolve()
        )
        for name in sorted(files):
            yield (file := os.path.join(parent, name)), os.path.relpath(file, path)
    # Yielding an unreadable folder as if it were a file gets it reported like any other failure.
    for error in unreadable:
        yield error.filename, os.path.basename(error.filename) or "folder"


def _names(stem: Path) -> Iterator[Path]:
    name = stem.name
    while len(os.fsencode(name)) > MAX_NAME_BYTES:
        name = name[:-1]
    yield stem.with_name(f"{name}.webp")
    for number in count(2):
        yield stem.with_name(f"{name}.{number}.webp")
