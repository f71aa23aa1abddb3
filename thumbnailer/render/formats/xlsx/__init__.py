"""A workbook, cut to the top of its first visible sheet with content."""

from lxml import etree
from pydantic import JsonValue

from ...errors import ErrorCode, RenderError
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.xml import attribute, remove
from ..ooxml.attempts import draw_or_convert, draw_package
from ..ooxml.package import Package
from .formulas import fill_in_values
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
    return draw_or_convert(file, "xlsx", _draw)


def _draw(file: InputFile) -> Cover:
    package = Package(file, "xlsx")
    book = package.xml(package.main)
    targets = package.targets(package.main)
    parts = {
        entry: targets.get(attribute(entry, "id")) for entry in book.iterfind("{*}sheets/{*}sheet")
    }
    cover_entry, sheet = _cover_sheet(package, parts)

    kept = {cover_entry: sheet}
    formulas = _uncached_chart_formulas(package, sheet.part)
    for entry, part in parts.items():
        name = entry.get("name", "").replace("'", "''")
        if part and (f"{name}!" in formulas or f"{name}'!" in formulas):
            kept[entry] = Worksheet(package, part, CHART_ROWS)
    if not file.is_converted:
        fill_in_values(package, book, {entry.get("name", ""): kept[entry] for entry in kept})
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


def _cover_sheet(
    package: Package, parts: dict[etree._Element, str | None]
) -> tuple[etree._Element, Worksheet]:
    only_formatted = None
    for entry, part in parts.items():
        if entry.get("state", "visible") != "visible" or not attribute(entry, "id"):
            continue
        if part is None:
            raise RenderError(ErrorCode.CORRUPT, "The workbook's first sheet is missing.")
        sheet = Worksheet(package, part, COVER_ROWS)
        if sheet.has_values or _has_drawings(package, part):
            return entry, sheet
        if sheet.has_cells:
            only_formatted = only_formatted or (entry, sheet)
    if only_formatted:
        return only_formatted
    raise RenderError(ErrorCode.EMPTY, "The workbook has no visible sheet with content.")


def _has_drawings(package: Package, sheet: str) -> bool:
    return any(
        b"Anchor" in package.open_xml(part).read() for part in package.related(sheet, "drawing")
    )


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
