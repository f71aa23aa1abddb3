"""Where a sheet has content. Lengths are CSS pixels at 100% zoom, and only estimates of those that
the engine will find.
"""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from lxml import etree

from ....toolkit.paging import Span
from ....toolkit.xml import integer, number
from ..cells import MAX_COLUMN, MAX_ROW, Area, area_of
from ..package import Package
from .rows import TRUE, Sheet

PIXELS_PER_POINT = 4 / 3
# A row or column that is narrower than this is as good as hidden.
LEAST_SIZE = 4
# A page holds about this many, so we read no more of a sheet than its pages could show.
ROWS_PER_PAGE, CELLS_PER_PAGE = 60, 600
LEAST_CELLS = 5000
PADDING = 6


class Style(NamedTuple):
    size: float = 11 * PIXELS_PER_POINT
    wraps: bool = False


def styles_of(package: Package) -> list[Style]:
    """There is at least one. The first is the workbook's usual style."""
    for part in package.related(package.main, "styles"):
        root = package.xml(part)
        sizes = {
            index: min(max(number(size.get("val"), 11), 1), 409) * PIXELS_PER_POINT
            for index, font in enumerate(root.iterfind("{*}fonts/{*}font"))
            for size in font.iterfind("{*}sz")
        }
        return [
            Style(sizes.get(integer(style.get("fontId")), Style().size), _wraps(style))
            for style in root.iterfind("{*}cellXfs/{*}xf")
        ] or [Style()]
    return [Style()]


def _wraps(style: etree._Element) -> bool:
    return any(each.get("wrapText") in TRUE for each in style.iterfind("{*}alignment"))


class Axis:
    """The rows of a sheet, or its columns, which are counted from 1."""

    def __init__(self, usual: int, sizes: dict[int, int], last: int) -> None:
        self.usual, self.sizes, self.last = usual, sizes, last
        self._numbers = sorted(sizes)
        self._extra = [0, *accumulate(sizes[each] - usual for each in self._numbers)]

    def changed(self, sizes: dict[int, int]) -> "Axis":
        return Axis(self.usual, self.sizes | sizes, self.last) if sizes else self

    def size(self, place: int) -> int:
        return self.sizes.get(place, self.usual)

    def start(self, place: int) -> int:
        return (place - 1) * self.usual + self._extra[bisect_left(self._numbers, place)]

    def span(self, first: int, last: int) -> Span:
        return self.start(first), self.start(last + 1)

    def at(self, position: float) -> int:
        """The visible one that is at this position. Past the end, that is one more than `last`."""
        return max(1, bisect_right(range(1, self.last + 2), position, key=self.start))


LongText = tuple[int, int, bytes, Style]
"""Its row, its column, the text as the XML spells it, and its style."""


class Grid:
    def __init__(self, sheet: Sheet, styles: list[Style], most_pages: int) -> None:
        stated = next(sheet.frame.iterfind("{*}sheetFormatPr"), etree.Element("none"))
        self.digit = max(1, round(styles[0].size / 2))
        usual_width = (
            number(stated.get("defaultColWidth")) or integer(stated.get("baseColWidth"), 8) + 1.1
        )
        widths = {column: round(width * self.digit) for column, width in sheet.widths.items()}
        self.columns = Axis(max(1, round(usual_width * self.digit)), widths, MAX_COLUMN)
        self.filled: dict[int, int] = {}
        """For each row with content, a number whose bits are the columns that have some."""
        self.long_texts: list[LongText] = []
        """Those that may not fit their cells on one line."""
        self.last_row = MAX_ROW
        """Rows past this one have not been read."""
        heights = self._read(sheet, styles, most_pages)
        usual_height = number(stated.get("defaultRowHeight")) or 15
        self.rows = Axis(max(1, round(usual_height * PIXELS_PER_POINT)), heights, MAX_ROW)
        merges = [area_of(each.get("ref", "")) for each in sheet.frame.iter("{*}mergeCell")]
        for area in self._past_hidden_starts(sheet, merges):
            merges.append(area)
            self.filled[area.top] = self.filled.get(area.top, 0) | 1 << area.left
        self.filled = dict(sorted(self.filled.items()))
        self.merges = {
            (area.top, area.left): area
            for area in merges
            if self.filled.get(area.top, 0) >> area.left & 1
        }
        """The merged cells with content, by their first visible row and column."""

    def _past_hidden_starts(self, sheet: Sheet, merges: list[Area]) -> list[Area]:
        """A merged cell keeps its value in its first cell, and shows it even if that is hidden."""
        rests = {
            (area.top, area.left): area._replace(top=part.top, left=part.left)
            for area in merges
            if area.top <= self.last_row
            and not (self.rows.size(area.top) and self.columns.size(area.left))
            and (part := next(sheet.visible_parts(area), None))
        }
        return [
            rests[row.number, column]
            for row in sheet.with_sources({top for top, _ in rests})
            for column, _, _ in sheet.cells(row)
            if (row.number, column) in rests
        ]

    def _read(self, sheet: Sheet, styles: list[Style], most_pages: int) -> dict[int, int]:
        heights, cells_left = {}, max(most_pages * CELLS_PER_PAGE, LEAST_CELLS)
        widths, usual_width = self.columns.sizes, self.columns.usual
        # A text with at most this many letters for each pixel is taken to fit.
        density = 2 / styles[0].size
        for row in sheet.rows():
            if row.height is not None:
                heights[row.number] = round(row.height * PIXELS_PER_POINT)
            if not (cells := sheet.cells(row)):
                continue
            if cells_left <= 0 or len(self.filled) == most_pages * ROWS_PER_PAGE:
                self.last_row = row.number - 1
                break
            filled, place = 0, row.number
            for column, kind, value in cells:
                if not (width := widths.get(column, usual_width)) or column > MAX_COLUMN:
                    continue
                filled |= 1 << column
                if kind.is_text and (len(value) > width * density or b"\n" in value):
                    style = styles[kind.style if 0 <= kind.style < len(styles) else 0]
                    self.long_texts.append((place, column, value, style))
            cells_left -= len(cells)
            if filled and heights.get(row.number) != 0:
                self.filled[row.number] = filled
        return heights


def columns_in(bits: int) -> list[int]:
    return [column for column, bit in enumerate(reversed(f"{bits:b}")) if bit == "1"]
