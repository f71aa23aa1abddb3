"""Has LibreOffice calculate formulas whose values were not saved, as is usual for libraries."""

from contextlib import suppress

from lxml import etree

from ....errors import RenderError
from ....toolkit.damage import Damaged
from ..cells import position
from ..package import Package
from .book import Book, Tab
from .exported import is_uncalculated, remove_value
from .rows import TRUE, Sheet


def fill_in_values(package: Package, book: Book, sheets: dict[Tab, etree._Element]) -> Book:
    """Give the formulas their true values, or leave them blank if that fails. Return the book that
    has the values.
    """
    settings = book.root.find("{*}calcPr")
    # Such a file asks to be calculated on opening, and may have 0 in place of every result.
    distrusts_zero = settings is not None and settings.get("fullCalcOnLoad") in TRUE
    with_values = book
    for tab, root in sheets.items():
        cells, results = _unknown_cells(root, distrusts_zero), {}
        if cells:
            with suppress(RenderError, Damaged):
                results = _results(book.calculated.tab_named(tab.name).require_sheet(), cells)
                with_values = book.calculated
        for cell in cells:
            result = results.get(cell.get("r"))
            remove_value(cell)
            if result is None or is_uncalculated(result):
                package.file.lose("missing", 0)
            else:
                cell.set("t", result.get("t", "n"))
                value = etree.SubElement(cell, f"{{{etree.QName(cell).namespace}}}v")
                value.text = result.findtext("{*}v")
    return with_values


def _unknown_cells(sheet: etree._Element, distrusts_zero: bool) -> list[etree._Element]:
    return [
        cell
        for cell in sheet.iterfind("{*}sheetData/{*}row/{*}c[{*}f]")
        if (not (value := cell.findtext("{*}v")) and cell.get("t") not in ("str", "inlineStr"))
        or (distrusts_zero and value == "0" and "DISPIMG" not in cell.findtext("{*}f", ""))
    ]


def _results(twin: Sheet, cells: list[etree._Element]) -> dict[str | None, etree._Element]:
    rows = twin.parsed({position(cell.get("r", ""))[0] for cell in cells}).values()
    # The export gives only the result of a formula that it cannot write. An index into the copy's
    # own table of strings would mean nothing in the original.
    return {cell.get("r"): cell for row in rows for cell in row if cell.get("t") != "s"}
