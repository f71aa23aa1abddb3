"""CSV and TSV."""

from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.paging import MAX_PAGES, Paperless, Section
from ...toolkit.plain_text import load_encodings
from ..registry import FORMATS
from .parsing import SEPARATORS, Rows, first_rows, read_table
from .thumbnail import no_values, render_thumbnail

EVEN_ROWS = 30
# This much fills all the pages that we make, unless the values are very long.
MAX_BYTES = 16 * 2**20

load_encodings()


def recognises(file: InputFile) -> bool:
    if file.text is None:
        return False
    if FORMATS["csv"].has_extension(file.extension):
        return True
    if file.extension not in ("", ".txt", ".xls", ".dat"):
        return False
    # Spreadsheets save tab-separated tables under these names, and servers send CSV as .xls.
    separators = SEPARATORS if file.extension == ".xls" else "\t"
    rows = first_rows(file.text, EVEN_ROWS, separators)
    is_even = len({len(row) for row in rows[:-1]}) == 1
    return len(rows) > 2 and is_even and len(rows[0]) > 1 and all(rows[0])


def open(file: InputFile) -> Document:
    return Paperless(file, render_thumbnail, _sections)


def _sections(file: InputFile) -> list[Section]:
    # A thumbnail needs none of these modules, and they are slow to import.
    from ..office.cells import MAX_COLUMN
    from ..office.sheets import Workbook
    from ..office.sheets.grid import CELLS_PER_PAGE, ROWS_PER_PAGE
    from .workbook import as_workbook

    text = file.read_text(MAX_BYTES)
    is_cut = text is None or file.length > MAX_BYTES
    table, cells = read_table(text or file.text or ""), 0
    rows: Rows = []
    for row in table.rows:
        if cells >= MAX_PAGES * CELLS_PER_PAGE or len(rows) == MAX_PAGES * ROWS_PER_PAGE:
            is_cut = True
            break
        rows.append(row)
        cells += len(row)
    else:
        if is_cut and len(rows) > table.header + 1:
            rows.pop()  # Our reading ended in the middle of it.
    if not rows:
        raise no_values()
    [section] = Workbook(file.with_content(as_workbook(rows, table.header))).sections()
    is_cut = is_cut or section.is_cut or any(any(row[MAX_COLUMN:]) for row in rows)
    return [Section(section.pages, is_cut=is_cut)]
