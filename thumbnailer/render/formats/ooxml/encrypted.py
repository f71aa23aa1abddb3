"""An Office package with a password. It is wrapped in an OLE file, which hides even its format."""

from ...errors import encrypted
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile


def prepare(file: InputFile) -> Cover:
    raise encrypted()
