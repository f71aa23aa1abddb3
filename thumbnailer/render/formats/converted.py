"""Formats that LibreOffice turns into one-page PDFs or a workbook, for our own engines to draw."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..errors import ErrorCode, RenderError, no_such_page
from ..toolkit.converting import KeptInConverter, convert
from ..toolkit.cover import Cover
from ..toolkit.damage import DAMAGE, Damaged
from ..toolkit.input_file import InputFile
from ..toolkit.pages import Pages
from .registry import FORMATS
from .saved_fields import with_saved_fields
from .shortening import starts_of
from .shortening.lengths import UNSURE_PAGES
from .shortening.ods import top_of_sheets

MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\{\\rtf|<\?xml\s|<(?!\0))")


class ConvertedPages(Pages):
    """A document, presentation or drawing that LibreOffice lays out, as far as is needed."""

    def __init__(self, file: InputFile, extension: str, *, is_optional: bool = False) -> None:
        super().__init__(file, None)
        self._extension = extension
        self._is_optional = is_optional
        self._starts = _kept_starts(file, extension, may_freeze=False)
        self._document = self._lengthened()

    def count(self) -> int:
        if self.known_count is None:
            self._document = self._whole()
        return super().count()

    def draw(self, file: InputFile, number: int) -> Cover:
        return draw_converted_page(self.pdf_of(file, number))

    def pdf_of(self, file: InputFile, number: int) -> InputFile:
        while self.known_count is None and number > self._document.count - UNSURE_PAGES:
            self._document = self._lengthened()
        if number > self._document.count:
            raise no_such_page(self._document.count)
        return self._document.pdf_of(file, number)

    def _lengthened(self) -> KeptInConverter:
        return next(self._starts, None) or self._whole()

    def _whole(self) -> KeptInConverter:
        prepared = _prepared(self.file, self._extension)
        document = KeptInConverter(prepared, self._extension, is_optional=self._is_optional)
        if not document.count:
            raise RenderError(ErrorCode.EMPTY, "The document has no visible page.")
        self.known_count = document.count
        return document


def first_page(file: InputFile, extension: str) -> Cover:
    for start in _kept_starts(file, extension, may_freeze=True):
        if start.count > UNSURE_PAGES:
            return draw_converted_page(start.pdf_of(file, 1))
    return draw_converted_page(first_page_pdf(file, extension))


def first_page_pdf(file: InputFile, extension: str, *, is_optional: bool = False) -> InputFile:
    return convert(_prepared(file, extension), extension, "pdf", is_optional=is_optional)


def _kept_starts(file: InputFile, extension: str, *, may_freeze: bool) -> Iterator[KeptInConverter]:
    """`may_freeze` allows a start that shows saved text for the fields that refer to the rest."""
    with suppress(Damaged):  # LibreOffice may yet read the whole file.
        for start in starts_of(_with_markup_first(file), extension):
            if start.refers_to_rest and not may_freeze:
                return
            yield KeptInConverter(_prepared(start.file, extension), extension)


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
    if extension.endswith("ods"):
        with suppress(RenderError, *DAMAGE):
            file = top_of_sheets(file)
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
