"""A workbook, cut to the top of one visible sheet at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from lxml import etree
from pydantic import JsonValue

from ...errors import ErrorCode, RenderError
from ...toolkit.cover import Cover
from ...toolkit.damage import Damaged
from ...toolkit.input_file import InputFile
from ...toolkit.pages import Pages
from ...toolkit.xml import remove
from ..converted import as_workbook
from ..ooxml.attempts import draw_or, draw_or_convert, draw_package
from ..ooxml.hidden import without_hidden_content
from ..ooxml.package import Package
from .exported import blank_uncalculated
from .formulas import calculated_copy, fill_in_values
from .shown import ShownSheet, sheet_parts, shown_sheets
from .tables import cut_tables
from .worksheet import SharedStrings, Worksheet

COVER_ROWS = 60
# How many rows to keep for a chart that stores no copy of its data.
CHART_ROWS = 2000

PLAIN_STYLES = """<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>
<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellXfs></styleSheet>"""


def prepare(file: InputFile) -> Cover:
    return draw_or_convert(file, "xlsx", _draw_cover)


def open_pages(file: InputFile) -> Pages:
    return Sheets(file)


class Sheets(Pages):
    def __init__(self, file: InputFile) -> None:
        package = Package(file, "xlsx")
        first_row = partial(Worksheet, package, rows=1, with_tail=False)
        self._sheets = list(shown_sheets(package, first_row))
        super().__init__(file, len(self._sheets))
        self._calculated = cache(partial(calculated_copy, file))
        self._converted = cache(
            lambda: Sheets(
                as_workbook(without_hidden_content(file, "xlsx"), "xlsx", is_optional=True)
            )
        )

    def draw(self, file: InputFile, number: int) -> Cover:
        sheet = self._sheets[number - 1]

        def convert() -> Cover:
            # LibreOffice may find content on other sheets than we do, so we go by the name.
            cover = self._converted().page_named(sheet.name, file.size)
            return replace(cover, engine="libreoffice")

        package = Package(file, "xlsx")
        read = partial(Worksheet, package, rows=COVER_ROWS)
        draw = partial(_draw, package, sheet, read, self._calculated)
        return draw_or(file, draw, convert)

    def page_named(self, name: str, size: int) -> Cover:
        for number, sheet in enumerate(self._sheets, 1):
            if sheet.name == name:
                return self.page(number, size)
        raise Damaged("the workbook has no such sheet")


def _draw_cover(file: InputFile) -> Cover:
    package = Package(file, "xlsx")
    read = cache(partial(Worksheet, package, rows=COVER_ROWS))
    return _draw(package, next(shown_sheets(package, read)), read, partial(calculated_copy, file))


def _draw(
    package: Package,
    shown: ShownSheet,
    read: Callable[[str], Worksheet],
    calculated: Callable[[], Package],
) -> Cover:
    book = package.xml(package.main)
    parts = sheet_parts(package, book)
    cover_entry = list(parts)[shown.place]
    if shown.part is None:
        raise RenderError(ErrorCode.CORRUPT, f"The workbook's sheet {shown.place + 1} is missing.")
    sheet = read(shown.part)

    kept = {cover_entry: sheet}
    formulas = _uncached_chart_formulas(package, sheet.part)
    for entry, part in parts.items():
        name = entry.get("name", "").replace("'", "''")
        if part and (f"{name}!" in formulas or f"{name}'!" in formulas):
            kept[entry] = Worksheet(package, part, CHART_ROWS)
    if package.file.is_converted:
        blank_uncalculated(package, kept[cover_entry])
    else:
        named = {entry.get("name", ""): kept[entry] for entry in kept}
        fill_in_values(package, book, named, calculated)
    cut_tables(package, kept[cover_entry])
    strings = SharedStrings()
    for entry in parts:
        if entry in kept:
            strings.renumber(kept[entry].root)
            package.write(kept[entry].part, kept[entry].root)
            if entry is not cover_entry:
                package.relink(kept[entry].part, [])
        else:
            remove(entry)
    for part in package.related(package.main, "sharedStrings"):
        package.write(part, strings.table(package, part))
    if strings.are_needed and not package.related(package.main, "sharedStrings"):
        raise RenderError(ErrorCode.CORRUPT, "The workbook's text is missing.")

    _rewrite_book(package, book, {worksheet.part for worksheet in kept.values()})
    hidden: list[JsonValue] = [[first, last] for first, last in sheet.hidden_rows]
    index = [entry for entry in parts if entry in kept].index(cover_entry)
    return draw_package(package, "xlsx", sheet=index, hiddenRows=hidden)


def _uncached_chart_formulas(package: Package, sheet: str) -> str:
    formulas = []
    for drawing in package.related(sheet, "drawing"):
        for chart in package.related(drawing, "chart"):
            try:
                references = package.xml(chart).iter("{*}numRef", "{*}strRef")
            except etree.XMLSyntaxError:
                continue  # A damaged chart is left out later. The cover can do without it.
            formulas += [
                ref.findtext("{*}f", "") for ref in references if ref.find(".//{*}pt") is None
            ]
    return " ".join(formulas)


def _rewrite_book(package: Package, book: etree._Element, sheets: set[str]) -> None:
    for unused in book.findall("{*}bookViews") + book.findall(".//{*}definedName[@localSheetId]"):
        remove(unused)
    links = [
        link
        for link in package.relationships(package.main)
        if link.target in sheets or not link.kind.lower().endswith(("sheet", "cachedefinition"))
    ]
    package.relink(package.main, links)
    # The engine refuses a workbook that has no styles.
    if not package.related(package.main, "styles"):
        package.add(package.main, "styles", "xml", PLAIN_STYLES.encode())
    package.write(package.main, book)
