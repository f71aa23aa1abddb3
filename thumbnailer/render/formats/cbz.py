"""A comic book, which is a ZIP with a picture for each page."""

import re

from ..errors import ErrorCode, RenderError
from ..toolkit.document import Document
from ..toolkit.input_file import InputFile
from ..toolkit.page_image import PageImage
from .embedded import embedded_image

PAGE_PICTURE = re.compile(r".*\.(jpe?g|png|webp|gif|avif|bmp|tiff?|jxl|jp2)", re.IGNORECASE)
HIDDEN_ENTRY = re.compile(r"(^|/)(\.|__MACOSX)")


def open(file: InputFile) -> Document:
    return Comic(file)


class Comic(Document):
    def __init__(self, file: InputFile) -> None:
        pictures = filter(PAGE_PICTURE.fullmatch, file.zip.names)
        self._names = sorted(
            (name for name in pictures if not HIDDEN_ENTRY.search(name)), key=_natural_order
        )
        if not self._names:
            message = "The comic book carries no preview that we can read."
            raise RenderError(ErrorCode.UNSUPPORTED, message)
        super().__init__(file, len(self._names))

    def render(self, file: InputFile, number: int) -> PageImage:
        return embedded_image(file.zip.read(self._names[number - 1]), file)


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.casefold())
