"""Formats that LibreOffice turns into a one-page PDF or a workbook, for our own engines to draw."""

import re
from dataclasses import replace

from ..toolkit.converting import convert
from ..toolkit.document import Document
from ..toolkit.picture import Picture
from .registry import FORMATS

MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\{\\rtf|<\?xml\s|<(?!\0))")


def first_page(document: Document, extension: str, *, is_optional: bool = False) -> Picture:
    page = convert(_recognisable(document), extension, "pdf", is_optional=is_optional)
    # The PDF has one page, however many the document has.
    return replace(FORMATS["pdf"].prepare(page), pages=None)


def first_sheet(document: Document, extension: str, *, is_optional: bool = False) -> Picture:
    book = convert(_recognisable(document), extension, "xlsx", is_optional=is_optional)
    return FORMATS["xlsx"].prepare(book)


def _recognisable(document: Document) -> Document:
    """LibreOffice knows RTF and XML only by their very first bytes, and templates add to those."""
    if not (start := MARKUP_START.match(document.head)):
        return document
    declaration = b'<?xml version="1.0"?>' if start[1] == b"<" else b""
    if not (declaration or start.start(1)):
        return document
    document.file.seek(start.start(1))
    return document.with_content(declaration + document.file.read())
