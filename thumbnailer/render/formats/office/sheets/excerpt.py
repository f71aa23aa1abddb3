"""Cuts a workbook to some areas of one sheet and what those need, and has the engine render it."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from itertools import islice

from lxml import etree
from pydantic import JsonValue

from ....toolkit.browser import Hints
from ....toolkit.damage import Damaged
from ....toolkit.input_file import InputFile
from ....toolkit.page_image import PageImage
from ....toolkit.xml import local_name, remove
from ..bisection import render_package
from ..cells import MAX_COLUMN, MAX_ROW, Area, address, area_of, position
from ..package import OFFICE_LINKS, Package
from . import rules
from .book import Book, Tab, sheet_entries
from .controls import areas_of_controls
from .exported import blank_uncalculated, keep_bars_whole
from .formulas import fill_in_values
from .references import areas_read, can_work_out
from .rows import Sheet
from .strings import NAMESPACE
from .tables import cut_tables

# A chart or a rule gets the cells that it reads only if they lie in at most this many rows.
MAX_READ_ROWS = 5000
MAX_HIDDEN_RUNS = 2000
ALL = Area(1, 1, MAX_ROW, MAX_COLUMN)

PLAIN_STYLES = f"""<styleSheet xmlns="{NAMESPACE}">
<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>
<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellXfs></styleSheet>"""
BLANK_SHEET = f'<worksheet xmlns="{NAMESPACE}"><sheetData/></worksheet>'


class SheetExcerpt:
    def __init__(self, file: InputFile, book: Book, tab: Tab, shown: list[Area]) -> None:
        self.package = Package(file, "xlsx")
        self._book = book
        self._tab = tab
        self._sheet = tab.require_sheet()
        self._shown = shown

    def render(self, tile: Hints | None = None, above: int | None = None) -> PageImage:
        """With no `tile`, the script frames the start of the sheet. `above` is the first row whose
        height matters, if a picture starts above what is shown.
        """
        package, book, sheet = self.package, self._book, self._sheet
        root = deepcopy(sheet.frame)
        kept = defaultdict[Tab, list[Area]](list)
        kept[self._tab] += [*self._seen(ALL), *self._cut_merges(root), *self._read_by_rules(root)]
        for tab, area in self._read_by_charts(root):
            kept[tab] += tab.require_sheet().visible_parts(area)
        roots = {
            tab: _with_rows(tab.require_sheet(), root if tab is self._tab else None, areas)
            for tab, areas in sorted(kept.items(), key=lambda pair: pair[0].place)
        }
        if package.file.is_converted:
            blank_uncalculated(package, root)
            keep_bars_whole(package, _charts_of(package, sheet))
            values = sheet
        else:
            values = fill_in_values(package, book, roots).tab_named(sheet.name).require_sheet()
        rules.work_out_ranges(package, root, values, self._shown)
        if any(map(self._seen, areas_of_controls(sheet))):
            package.file.lose("missing", share=0)
        hidden_rows = self._hidden_rows(above)
        cut_tables(package, sheet.part, root, self._shown, hidden_rows)
        book.strings.keep_only_those_of(roots.values(), package)
        self._write(roots, has_spare_sheet=tile is not None)
        hidden: list[JsonValue] = [[first, last] for first, last in hidden_rows]
        hints: Hints = {"sheet": list(roots).index(self._tab), "hiddenRows": hidden, "tile": tile}
        return render_package(package, "xlsx", hints)

    def _seen(self, area: Area) -> list[Area]:
        """The parts of an area that show. The engine gets a hidden cell only if one of those takes
        its value or its look from it.
        """
        shown = filter(None, map(area.overlap, self._shown))
        return [part for each in shown for part in self._sheet.visible_parts(each)]

    def _cut_merges(self, root: etree._Element) -> Iterator[Area]:
        """Drop the merges and links that do not show, and yield each merge's cell with a value."""
        for entry in list(root.iter("{*}mergeCell", "{*}hyperlink")):
            if not self._seen(area := area_of(entry.get("ref", ""))):
                remove(entry)
            elif local_name(entry) == "mergeCell":
                yield Area(area.top, area.left, area.top, area.left)

    def _read_by_rules(self, root: etree._Element) -> Iterator[Area]:
        """A rule that cannot be worked out is left out, and the page is then incomplete."""
        sheet, names = self._sheet, self._book.defined_names
        for rule, formula, reads in rules.reads_of_rules(root, self._seen, names):
            if can_work_out(formula, names) and all(
                name in (None, sheet.name) and _is_small(sheet, area, counts_hidden=True)
                for name, area in reads
            ):
                yield from (area for _, area in reads)
            else:
                self.package.file.lose("limit", share=0)
                remove(rule)

    def _read_by_charts(self, root: etree._Element) -> Iterator[tuple[Tab, Area]]:
        """Yield the data of the sparklines, and of the charts that store no copy of theirs."""
        formulas = []
        for sparkline in list(root.iter("{*}sparkline")):
            if self._seen(area_of(sparkline.findtext("{*}sqref", ""))):
                formulas.append(sparkline.findtext("{*}f", ""))
            else:
                remove(sparkline)
        for chart in _charts_of(self.package, self._sheet):
            try:
                references = self.package.xml(chart).iter("{*}numRef", "{*}strRef")
            except etree.XMLSyntaxError:
                continue  # A damaged chart is left out later. The page can do without it.
            formulas += [
                ref.findtext("{*}f", "") for ref in references if ref.find(".//{*}pt") is None
            ]
        for name, area in set(areas_read(" ".join(formulas), self._book.defined_names)):
            try:
                tab = self._book.tab_named(name) if name else self._tab
            except Damaged:
                continue  # Excel shows nothing for such a series either.
            if tab.sheet and not _is_small(tab.sheet, area, counts_hidden=False):
                self.package.file.lose("limit", share=0)
                area = area._replace(bottom=area.top + MAX_READ_ROWS)
            if tab.sheet:
                yield tab, area

    def _hidden_rows(self, above: int | None) -> list[list[int]]:
        """The first and last row of each run. The engine gets none, as there may be a million."""
        bands = {(area.top, area.bottom) for area in self._shown}
        last = max(bands)
        hidden = {
            row.number
            for top, bottom in bands | {(min(above or last[0], last[0]), last[1])}
            for row in self._sheet.rows(top, bottom)
            if row.height == 0
        }
        runs: list[list[int]] = []
        for number in sorted(hidden):
            if runs and runs[-1][1] == number - 1:
                runs[-1][1] = number
            else:
                runs.append([number, number])
        return runs[:MAX_HIDDEN_RUNS]

    def _write(self, roots: dict[Tab, etree._Element], *, has_spare_sheet: bool) -> None:
        package, book = self.package, deepcopy(self._book.root)
        entries = sheet_entries(book)
        for tab, entry in zip(self._book.tabs, entries, strict=True):
            if tab.sheet and tab in roots:
                package.write(tab.sheet.part, roots[tab])
                if tab is not self._tab:
                    package.relink(tab.sheet.part, [])
            else:
                remove(entry)
        parts = {tab.require_sheet().part for tab in roots}
        links = [
            link
            for link in package.relationships(package.main)
            if link.target in parts or not link.kind.lower().endswith(("sheet", "cachedefinition"))
        ]
        package.relink(package.main, links)
        for unused in book.findall("{*}bookViews") + book.findall(
            ".//{*}definedName[@localSheetId]"
        ):
            remove(unused)
        if has_spare_sheet:  # The script measures text on this one.
            own = entries[self._tab.place]
            link = package.add(package.main, "worksheet", "xml", BLANK_SHEET.encode())
            stated = {"name": "[spare]", "sheetId": "65000", f"{{{OFFICE_LINKS}}}id": link.id}
            sheet_entries(book)[-1].addnext(own.makeelement(own.tag, stated))
        lacks_styles = not package.related(package.main, "styles")
        if lacks_styles and package.file.workarounds.use("workbook without styles"):
            package.add(package.main, "styles", "xml", PLAIN_STYLES.encode())
        package.write(package.main, book)


def _charts_of(package: Package, sheet: Sheet) -> list[str]:
    """The charts that are still in the sheet's drawing."""
    charts = []
    for drawing in package.related(sheet.part, "drawing"):
        xml = package.open_xml(drawing).read()
        links = (link for link in package.relationships(drawing) if link.kind == "chart")
        charts += [
            link.target for link in links if not link.is_external and link.id.encode() in xml
        ]
    return charts


def _is_small(sheet: Sheet, area: Area, *, counts_hidden: bool) -> bool:
    if area.bottom - area.top < MAX_READ_ROWS:
        return True
    rows = (row for row in sheet.rows(area.top, area.bottom) if counts_hidden or row.source)
    return next(islice(rows, MAX_READ_ROWS, None), None) is None


def _with_rows(sheet: Sheet, root: etree._Element | None, areas: list[Area]) -> etree._Element:
    """Put the cells of these areas into a copy of the sheet's frame."""
    root = deepcopy(sheet.frame) if root is None else root
    spans = defaultdict[int, set[tuple[int, int]]](set)
    for area in set(areas):
        for row in sheet.rows(area.top, area.bottom):
            spans[row.number].add((area.left, area.right))
    elements = sheet.parsed(spans.keys())
    merged = {position(merge.get("ref", "")) for merge in root.iter("{*}mergeCell")}
    for number, element in elements.items():
        column, last = 0, max(right for _, right in spans[number])
        cells, is_row_hidden = [], next(sheet.rows(number)).height == 0
        for cell in element.iterchildren("{*}c"):
            column = position(stated)[1] if (stated := cell.get("r")) else column + 1
            if column > last:
                break
            if any(left <= column <= right for left, right in spans[number]):
                cell.set("r", address(number, column))
                cells.append(cell)
                is_hidden = is_row_hidden or column in sheet.hidden_columns
                if is_hidden and (number, column) not in merged:
                    _keep_only_value(cell)
        element[:] = cells
    for holder in root.iterfind("{*}sheetData"):
        holder.extend(elements.values())
    return root


def _keep_only_value(cell: etree._Element) -> None:
    """A hidden cell's style could make its row higher, and its picture would float into view."""
    cell.set("s", "0")
    cell.attrib.pop("vm", None)
    if "DISPIMG" in cell.findtext("{*}f", ""):
        del cell[:]
