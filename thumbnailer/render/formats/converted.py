"""Formats that LibreOffice turns into a one-page PDF or a workbook, for our own engines to draw."""

import re
from dataclasses import replace

from ..toolkit.converting import convert
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile
from .registry import FORMATS

MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\{\\rtf|<\?xml\s|<(?!\0))")


def first_page(file: InputFile, extension: str, *, is_optional: bool = False) -> Cover:
    page = convert(_with_markup_first(file), extension, "pdf", is_optional=is_optional)
    # The PDF has one page, however many the document has.
    return replace(FORMATS["pdf"].prepare(page), pages=None, engine="libreoffice")


def first_sheet(file: InputFile, extension: str, *, is_optional: bool = False) -> Cover:
    book = convert(_with_markup_first(file), extension, "xlsx", is_optional=is_optional)
    return replace(FORMATS["xlsx"].prepare(book), engine="libreoffice")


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
