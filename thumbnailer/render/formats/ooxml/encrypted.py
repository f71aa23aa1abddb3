"""An Office package with a password. It is wrapped in an OLE file, which hides even its format."""

from ...errors import encrypted
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.pages import Pages


def prepare(file: InputFile) -> Cover:
    raise encrypted()


def open_pages(file: InputFile) -> Pages:
    raise encrypted()
