"""Word documents."""

from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.pages import Pages
from .cover import WordCover
from .pages import WordPages


def prepare(file: InputFile) -> Cover:
    return WordCover().draw(file)


def open_pages(file: InputFile) -> Pages:
    return WordPages(file)
