"""The files to measure on: the user's, or else the fixtures."""

import json
import random
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from fixtures import SAMPLES
from tests.support.processes import COMMAND

from .options import options

OFFICE = ("docx", "pptx", "xlsx")
OLD_OFFICE = ("doc", "ppt", "xls", "odt")
PHOTOS = ("jpg", "jpeg", "png")
VIDEOS = ("mp4", "mov", "mkv", "webm", "avi", "wmv", "3gp")
FIXTURE_COPIES = 10


def drawable(*extensions):
    """Those that have a thumbnail, mixed, and in the same order in every run."""
    wanted = extensions or sorted({_extension(path) for path in _all()})
    paths = [path for extension in wanted for path in _with_thumbnail(extension)]
    paths *= 1 if options.files else FIXTURE_COPIES
    return random.Random(1).sample(paths, len(paths))


def _all():
    found = (path for folder in options.files or [SAMPLES] for path in folder.absolute().rglob("*"))
    return sorted(filter(Path.is_file, found))


def _extension(path):
    return path.suffix[1:].lower()


@cache
def _with_thumbnail(extension):
    paths = [path for path in _all() if _extension(path) == extension]
    if paths:
        with tempfile.TemporaryDirectory() as folder:
            command = [COMMAND, "render", "--json", "--jobs", "2", "-o", f"{folder}/", *paths]
            results = map(
                json.loads, subprocess.run(command, capture_output=True).stdout.splitlines()
            )
        paths = sorted(Path(result["input"]) for result in results if "error" not in result)
    return paths
