"""Workbooks that LibreOffice turns into an XLSX file."""

from collections.abc import Iterable
from contextlib import suppress

from ...errors import RenderError
from ...toolkit.damage import DAMAGE
from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.paging import Paperless, Section
from ..registry import FORMATS
from .converted import converted_workbook
from .shortening.ods import PAGES_ROWS, THUMBNAIL_ROWS, top_of_sheets


def open_workbook(file: InputFile, extension: str) -> Document:
    """A long OpenDocument workbook is cut to its top for the thumbnail, and less for its pages."""

    def cut_to(rows: int) -> InputFile:
        with suppress(RenderError, *DAMAGE):
            return top_of_sheets(file, rows) if extension.endswith("ods") else file
        return file

    def as_xlsx(part: InputFile) -> Paperless:
        workbook = FORMATS["xlsx"].open(converted_workbook(part, extension))
        assert isinstance(workbook, Paperless)
        return workbook

    def sections(file_now: InputFile) -> Iterable[Section]:
        return (top if start is file else as_xlsx(cut_to(PAGES_ROWS))).sections(file_now)

    start = cut_to(THUMBNAIL_ROWS)
    top = as_xlsx(start)
    return Paperless(file, top.render_thumbnail, sections)
