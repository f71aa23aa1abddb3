"""With a password, a package is kept whole inside an OLE file, which hides even its kind."""

from ...errors import encrypted
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile


def prepare(file: InputFile) -> Cover:
    raise encrypted()
