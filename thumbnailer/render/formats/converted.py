"""Formats that LibreOffice turns into a one-page PDF or a workbook, for our own engines to draw."""

from dataclasses import replace

from ..toolkit.converting import convert
from ..toolkit.document import Document
from ..toolkit.picture import Picture
from .registry import FORMATS


def first_page(document: Document, extension: str, *, is_optional: bool = False) -> Picture:
    # The PDF has one page, however many the document has.
    return replace(
        FORMATS["pdf"].prepare(convert(document, extension, "pdf", is_optional=is_optional)),
        pages=None,
    )


def first_sheet(document: Document, extension: str, *, is_optional: bool = False) -> Picture:
    return FORMATS["xlsx"].prepare(convert(document, extension, "xlsx", is_optional=is_optional))
