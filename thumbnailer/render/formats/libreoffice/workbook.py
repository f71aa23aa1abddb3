"""Workbooks that LibreOffice turns into an XLSX file."""

from contextlib import suppress

from ...errors import RenderError
from ...toolkit.damage import DAMAGE
from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.paging import Paperless, Section
from ..office.sheets import Workbook
from .converted import converted_workbook
from .shortening.ods import PAGES_ROWS, THUMBNAIL_ROWS, top_of_sheets


def open_workbook(file: InputFile, extension: str) -> Document:
    """A long OpenDocument workbook is cut to its top for the thumbnail, and less for its pages."""

    def cut_to(rows: int) -> InputFile:
        with suppress(RenderError, *DAMAGE):
            return top_of_sheets(file, rows) if extension.endswith("ods") else file
        return file

    def sections(_: InputFile) -> list[Section]:
        whole = (
            top if start is file else Workbook(converted_workbook(cut_to(PAGES_ROWS), extension))
        )
        return whole.sections()

    start = cut_to(THUMBNAIL_ROWS)
    top = Workbook(converted_workbook(start, extension))
    return Paperless(file, top.thumbnail, sections)
