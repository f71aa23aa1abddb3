"""Which files `render` reads, and where each thumbnail goes."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, filterfalse
from pathlib import Path
from typing import NamedTuple

from ..errors import ConfigurationError
from ..library.exclusions import is_clutter
from ..render import PageFormat
from ..render.formats.registry import usual_format

STANDARD = "-"
"""Standard input, or standard output."""
# This leaves room for a number and the extension within a file system's limit of 255 bytes.
MAX_NAME_BYTES = 240
FORMATS_BY_EXTENSION: dict[str, PageFormat] = {
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".png": "png",
    ".json": "text",
}
# A picture may hold no metadata, so we mark our files in the last digits of their time, in
# nanoseconds.
MILLISECOND, OUR_MARK = 1_000_000, 256_200
EXTENSIONS = {"webp": ".webp", "jpeg": ".jpg", "png": ".png", "text": ".json"}


class Planned(NamedTuple):
    input: str
    output: Path | None
    """None is standard output."""
    format: PageFormat


def plan_outputs(
    paths: list[str], out: str | None, format: PageFormat | None, sheet: Path | None
) -> list[Planned]:
    """Pair each input with an output that is neither an input nor another output."""
    out = STANDARD if out is None and STANDARD in paths else out
    is_single = len(paths) == 1 and not os.path.isdir(paths[0])
    if not is_single and STANDARD in (out, *paths):
        raise ConfigurationError("`-` stands for one file, so it cannot be used with several.")
    if out == STANDARD:
        if sheet or sys.stdout.isatty():
            raise ConfigurationError("Standard output must be a pipe or a file, with no --sheet.")
        return [Planned(paths[0], None, format or "webp")]

    is_folder = out is None or out.endswith("/") or os.path.isdir(out)
    target, extension = Path(out or ""), EXTENSIONS[format or "webp"]
    inputs = [pair for path in paths for pair in _files_under(path, skipping=target)]
    if is_folder:
        stems = {os.path.realpath(_stem(target / name)) for _, name in inputs}
        inputs = [pair for pair in inputs if not _is_earlier_output(pair[0], stems)]
    taken = {os.path.realpath(path) for path, _ in inputs}

    def reserve(output: Path) -> bool:
        is_free = (real := os.path.realpath(output)) not in taken
        taken.add(real)
        return is_free

    if sheet and not reserve(sheet):
        raise ConfigurationError(f"--sheet would overwrite the input {sheet}")
    if not inputs:
        raise ConfigurationError("There are no files to render.")
    if is_folder:
        return [
            Planned(path, next(filter(reserve, _names(target / name, extension))), format or "webp")
            for path, name in inputs
        ]
    if not is_single:
        raise ConfigurationError(f"Several thumbnails need a folder. Use `-o {out}/`.")
    if not reserve(target):
        raise ConfigurationError(f"-o would overwrite {out}, which this run also uses.")
    return [Planned(paths[0], target, _format_for(target, format))]


def is_up_to_date(planned: Planned) -> bool:
    """Whether the output exists, and is no older than its input."""
    with suppress(OSError):
        if planned.output and planned.output.is_file() and planned.input != STANDARD:
            return planned.output.stat().st_mtime >= os.stat(planned.input).st_mtime
    return False


def write_whole(output: Path | None, data: bytes) -> None:
    if not output:
        with open(sys.stdout.fileno(), "wb", closefd=False) as pipe:
            pipe.write(data)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    # A device such as /dev/null must be written to, and not replaced.
    if output.exists() and not output.is_file():
        output.write_bytes(data)
        return
    partial = output.with_name(f".thumbnailer-{os.getpid()}.tmp")
    try:
        partial.write_bytes(data)
        with suppress(OSError):
            marked = (time.time_ns() // MILLISECOND + 1) * MILLISECOND + OUR_MARK
            os.utime(partial, ns=(marked, marked))
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def _files_under(path: str, skipping: Path) -> Iterator[tuple[str, str]]:
    """Yield each file's path, and its name in the mirrored tree."""
    if not os.path.isdir(path):
        yield path, "stdin" if path == STANDARD else os.path.basename(path) or "file"
        return
    unreadable: list[OSError] = []
    for parent, folders, files in os.walk(path, onerror=unreadable.append):
        # An output folder inside the input holds the thumbnails of an earlier run, so we skip it.
        folders[:] = sorted(
            name
            for name in folders
            if not is_clutter(name)
            and (skipping == Path() or Path(parent, name).resolve() != skipping.resolve())
        )
        for name in sorted(filterfalse(is_clutter, files)):
            yield (file := os.path.join(parent, name)), os.path.relpath(file, path)
    # Yielding an unreadable folder as if it were a file gets it reported like any other failure.
    for error in unreadable:
        yield error.filename, os.path.basename(error.filename) or "folder"


def _format_for(output: Path, asked: PageFormat | None) -> PageFormat:
    """A picture is never written under the extension of another format."""
    format = asked or FORMATS_BY_EXTENSION.get(output.suffix.lower(), "webp")
    promised = usual_format(output.name)
    if promised and promised.family in ("image", "pdf") and promised.name != format:
        raise ConfigurationError(
            f"{output.name} would hold {format}. End -o in .webp, .jpg or .png, as --format says."
        )
    return format


def _is_earlier_output(path: str, stems: set[str]) -> bool:
    """Whether we wrote it, for another of the inputs, and nobody has changed it since.

    The name is no proof, since sites keep their own `photo.jpg.webp` beside `photo.jpg`.
    """
    stem = os.path.splitext(os.path.realpath(path))[0]
    if stems.isdisjoint([stem, re.sub(r"\.\d+$", "", stem)]):
        return False
    with suppress(OSError):
        return os.stat(path).st_mtime_ns % MILLISECOND == OUR_MARK
    return False


def _stem(path: Path) -> Path:
    name = path.name
    while len(os.fsencode(name)) > MAX_NAME_BYTES:
        name = name[:-1]
    return path.with_name(name)


def _names(path: Path, extension: str) -> Iterator[Path]:
    stem = _stem(path)
    yield Path(f"{stem}{extension}")
    for number in count(2):
        yield Path(f"{stem}.{number}{extension}")
