"""Formats that LibreOffice turns into one-page PDFs or a workbook, for our own engines to draw."""

import re
from dataclasses import replace

from ..errors import ErrorCode, RenderError
from ..toolkit.converting import KeptInConverter, convert
from ..toolkit.cover import Cover
from ..toolkit.damage import DAMAGE
from ..toolkit.input_file import InputFile
from ..toolkit.pages import Pages
from .registry import FORMATS
from .saved_fields import with_saved_fields

MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\{\\rtf|<\?xml\s|<(?!\0))")


class ConvertedPages(Pages):
    """A document, presentation or drawing that LibreOffice lays out."""

    def __init__(self, file: InputFile, extension: str, *, is_optional: bool = False) -> None:
        prepared = _prepared(file, extension)
        self.document = KeptInConverter(prepared, extension, is_optional=is_optional)
        if not self.document.count:
            raise RenderError(ErrorCode.EMPTY, "The document has no visible page.")
        super().__init__(file, self.document.count)

    def draw(self, file: InputFile, number: int) -> Cover:
        return draw_converted_page(self.document.pdf_of(file, number))


def first_page(file: InputFile, extension: str) -> Cover:
    return draw_converted_page(first_page_pdf(file, extension))


def first_page_pdf(file: InputFile, extension: str, *, is_optional: bool = False) -> InputFile:
    return convert(_prepared(file, extension), extension, "pdf", is_optional=is_optional)


def draw_converted_page(page: InputFile) -> Cover:
    # The PDF has one page, however many the document has.
    return replace(FORMATS["pdf"].prepare(page), pages=None, engine="libreoffice")


def first_sheet(file: InputFile, extension: str, *, is_optional: bool = False) -> Cover:
    book = as_workbook(file, extension, is_optional=is_optional)
    return replace(FORMATS["xlsx"].prepare(book), engine="libreoffice")


def converted_sheets(file: InputFile, extension: str) -> Pages:
    sheets = FORMATS["xlsx"].open_pages(as_workbook(file, extension))
    assert sheets
    sheets.engine = "libreoffice"
    return sheets


def as_workbook(file: InputFile, extension: str, *, is_optional: bool = False) -> InputFile:
    return convert(_prepared(file, extension), extension, "xlsx", is_optional=is_optional)


def _prepared(file: InputFile, extension: str) -> InputFile:
    """If we cannot read the fields, LibreOffice has the last word on the file."""
    file = _with_markup_first(file)
    try:
        return with_saved_fields(file, extension)
    except (RenderError, *DAMAGE):
        return file


def _with_markup_first(file: InputFile) -> InputFile:
    """Remove any blank space or BOM before RTF or XML, which LibreOffice knows only by its first
    bytes.
    """
    if not (start := MARKUP_START.match(file.head)):
        return file
    declaration = b'<?xml version="1.0"?>' if start[1] == b"<" else b""
    if not (declaration or start.start(1)):
        return file
    file.stream.seek(start.start(1))
    return file.with_content(declaration + file.stream.read())
