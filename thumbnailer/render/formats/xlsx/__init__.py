"""A workbook, cut to the top of its first visible sheet with content."""

import posixpath

from lxml import etree

from ...errors import ErrorCode, RenderError
from ...toolkit.document import Document
from ...toolkit.picture import Picture
from ...toolkit.xml import attribute, remove
from ..ooxml.drawing import draw_excerpt
from ..ooxml.excerpt import OFFICE_LINKS, Excerpt
from ..ooxml.package import Package, Relationship
from .worksheet import SharedStrings, Worksheet

COVER_ROWS = 60
# For a chart that stores no copy of its data.
CHART_ROWS = 2000

PLAIN_STYLES = """<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>
<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellXfs></styleSheet>"""


def prepare(document: Document) -> Picture:
    excerpt = Excerpt(document, "xl/workbook.xml")
    package = excerpt.package
    book = package.xml(excerpt.main)
    targets = package.targets(excerpt.main)
    parts = {
        entry: targets.get(attribute(entry, "id")) for entry in book.iterfind("{*}sheets/{*}sheet")
    }
    cover, sheet = _cover_sheet(package, parts)

    kept = {cover: sheet}
    formulas = _uncached_chart_formulas(package, sheet.part)
    for entry, part in parts.items():
        name = entry.get("name", "").replace("'", "''")
        if part and (f"{name}!" in formulas or f"{name}'!" in formulas):
            kept[entry] = Worksheet(package, part, CHART_ROWS)
    strings = SharedStrings()
    for entry in parts:
        if entry in kept:
            strings.renumber(kept[entry].root)
            excerpt.rewrite(kept[entry].part, kept[entry].root)
            if entry is not cover:
                excerpt.relink(kept[entry].part, [])
        else:
            remove(entry)
    for part in package.related(excerpt.main, "sharedStrings"):
        excerpt.rewrite(part, strings.table(package, part))
    if strings.are_needed and not package.related(excerpt.main, "sharedStrings"):
        raise RenderError(ErrorCode.CORRUPT, "The workbook's text is missing.")

    _rewrite_book(excerpt, book, {each.part for each in kept.values()})
    return draw_excerpt(excerpt, "xlsx", sheet=[it for it in parts if it in kept].index(cover))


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
    return any(b"Anchor" in package.read(part) for part in package.related(sheet, "drawing"))


def _uncached_chart_formulas(package: Package, sheet: str) -> str:
    formulas = []
    for drawing in package.related(sheet, "drawing"):
        for chart in package.related(drawing, "chart"):
            try:
                references = package.xml(chart).iter("{*}numRef", "{*}strRef")
            except etree.XMLSyntaxError:
                continue  # costs this chart, not the cover
            formulas += [
                ref.findtext("{*}f", "") for ref in references if ref.find(".//{*}pt") is None
            ]
    return " ".join(formulas)


def _rewrite_book(excerpt: Excerpt, book: etree._Element, sheets: set[str]) -> None:
    for unused in book.findall("{*}bookViews") + book.findall(".//{*}definedName[@localSheetId]"):
        remove(unused)
    links = [
        link
        for link in excerpt.package.relationships(excerpt.main)
        if link.target in sheets or not link.kind.lower().endswith(("sheet", "cachedefinition"))
    ]
    if not excerpt.package.related(excerpt.main, "styles"):  # the engine insists on them
        styles = posixpath.join(posixpath.dirname(excerpt.main), "styles.xml")
        links.append(Relationship("plainStyles", f"{OFFICE_LINKS}/styles", styles))
        excerpt.rewrite(styles, etree.fromstring(PLAIN_STYLES))
    excerpt.relink(excerpt.main, links)
    excerpt.rewrite(excerpt.main, book)
