"""Windows icons."""

from ..toolkit import pillow
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile


def prepare(file: InputFile) -> Cover:
    return pillow.read(file, "ICO")
