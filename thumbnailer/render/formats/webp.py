"""WebP images."""

from ..toolkit import vips
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile


def prepare(file: InputFile) -> Cover:
    return vips.read(file, "webpload")
