"""Cuts a sheet into pages, with room for all of its text. Lengths are CSS pixels at 100% zoom."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import islice, product
from math import ceil
from operator import or_
from typing import NamedTuple

from ....toolkit.browser import Hints
from ....toolkit.paging import Span, cut, down_then_across, extent
from ....toolkit.xml import number
from ..cells import MAX_COLUMN, MAX_ROW, Area
from .controls import areas_of_controls
from .drawings import Drawings
from .grid import LEAST_SIZE, PADDING, Axis, Grid, LongText, Style, columns_in
from .rows import Sheet

# At 1024 px, ordinary type is 12 px high on a page of this width, and 11 px on a stretched one. A
# page is stretched if that saves cutting the sheet, and further for a dashboard.
PAGE_WIDTH, STRETCHED, DASHBOARD = 1250, 1400, 1900
LEAST_WIDTH, LEAST_HEIGHT, PAGE_HEIGHT = 640, 400, 1000
# A column is widened for text that its neighbour cuts off. Any more of that text is wrapped.
WIDENED, LEAST_PROSE_WIDTH = 280, 100
# If a sheet is too wide for one page, its widest columns are narrowed to this.
NARROWED = 560
# Any column is widened, up to MAX_COLUMN_WIDTH, so that a text takes no more than MAX_LINES.
MAX_LINES, MAX_COLUMN_WIDTH = 30, 800
# A letter is about this share of the type's size wide, and a line this share high.
ADVANCE, LEADING = 0.47, 1.2
MAX_HEADER_SHARE, MAX_ROWS_ABOVE_HEADER = 1 / 4, 20


class Tile(NamedTuple):
    """The part of a sheet that one page shows."""

    body: Area
    header_rows: range
    header_columns: range
    hints: Hints

    @property
    def areas(self) -> list[Area]:
        rows = [self.header_rows, range(self.body.top, self.body.bottom + 1)]
        columns = [self.header_columns, range(self.body.left, self.body.right + 1)]
        return [
            Area(down[0], across[0], down[-1], across[-1])
            for down, across in product(rows, columns)
            if down and across
        ]


class Band(NamedTuple):
    """The columns that some pages share."""

    across: Span
    rows: Axis
    merged_texts: dict[Area, int]
    """The height of the long text in each merged cell."""


class Layout:
    def __init__(self, sheet: Sheet, styles: list[Style], most_pages: int) -> None:
        self.package = sheet.package
        self._sheet = sheet
        self._grid = grid = Grid(sheet, styles, most_pages)
        self.drawings = Drawings(sheet, grid)
        self.tiles: list[Tile] = []
        self.is_cut = grid.last_row < MAX_ROW
        self._figures = [area for area in self.drawings.areas if area.top <= grid.last_row]
        if not (grid.filled or self._figures):
            return
        self._merges = grid.merges
        self._rows_by_columns = defaultdict[int, list[int]](list)
        for row, filled in grid.filled.items():
            self._rows_by_columns[filled].append(row)
        self._filled_columns = columns_in(reduce(or_, self._rows_by_columns, 0))
        self._widths = self._widened_columns()
        self._columns = grid.columns.changed(self._widths)
        bands = self._cut_across(most_pages)
        self._cut_down(bands, most_pages)
        controls = (part for area in areas_of_controls(sheet) for part in sheet.visible_parts(area))
        bodies = [tile.body for tile in self.tiles]
        self.is_cut |= not all(any(map(control.overlap, bodies)) for control in controls)

    def _widened_columns(self) -> dict[int, int]:
        columns, filled = self._grid.columns, self._grid.filled
        total = sum(map(columns.size, self._filled_columns))
        most = NARROWED if total > STRETCHED else STRETCHED
        covered = {each for area in self._figures for each in range(area.left, area.right + 1)}
        widths = {
            column: most
            for column, own in columns.sizes.items()
            if own > (STRETCHED if column in covered else most)
        }
        for row, column, text, style in self._grid.long_texts:
            if len(text) * style.size * ADVANCE * 1.1 + 2 * PADDING < widths.get(column, 0):
                continue  # In a long table nearly all end here, which saves most of the time.
            own = min(columns.size(column), most)
            need = _length(text) * style.size * ADVANCE + PADDING
            if need < 1.15 * own or own < LEAST_SIZE or (row, column) in self._merges:
                continue
            wanted = min(need / MAX_LINES, MAX_COLUMN_WIDTH)
            if not style.wraps and filled.get(row, 0) >> column & 2:
                wanted = max(wanted, min(need * 1.1 + PADDING, WIDENED))
            elif style.wraps and need > 4 * own:
                wanted = max(wanted, LEAST_PROSE_WIDTH)
            if wanted > widths.get(column, own):
                widths[column] = ceil(wanted)
        return widths

    def _cut_across(self, most_pages: int) -> list[Span]:
        columns = self._columns
        spans = [columns.span(column, column) for column in self._filled_columns]
        spans += [columns.span(area.left, area.right) for area in self._figures]
        self._limit = DASHBOARD if self._figures else STRETCHED
        needed, self._header_columns = extent(spans), range(0)
        if self._figures and self._grid.rows.start(max(self._grid.filled, default=1)) > DASHBOARD:
            self._limit = STRETCHED
        if needed <= self._limit:
            # Merged cells and text that runs on get what room is left. Without it they are wrapped.
            start = max(end for _, end in spans) - needed
            room = max(needed, min(self._far_edge() - start, max(needed, PAGE_WIDTH)), LEAST_WIDTH)
            self._width = room
        else:
            self._header_columns = _last_that_fit(columns, self._frozen("xSplit"), PAGE_WIDTH)
            repeated = sum(map(columns.size, self._header_columns))
            widest = max(map(columns.size, self._filled_columns), default=0)
            room = max(PAGE_WIDTH - repeated, widest)
            self._width = room + repeated
            merged = (columns.span(area.left, area.right) for area in self._merges.values())
            spans += [span for span in merged if span[1] - span[0] <= room / 2]
        bands = list(islice(cut(spans, room), most_pages + 1))
        self._band_room = room
        return bands

    def _far_edge(self) -> float:
        columns = self._columns
        merged = (columns.start(area.right + 1) for area in self._merges.values())
        run_on = (
            columns.start(column) + len(text) * style.size * ADVANCE * 1.1 + PADDING
            for row, column, text, style in self._grid.long_texts
            if self._grid.filled.get(row, 0) >> column == 1
            and not (style.wraps or (row, column) in self._merges)
        )
        # A page ends with a whole column.
        return columns.start(columns.at(max([0, *merged, *run_on]) - 1) + 1)

    def _bands_with_rows(self, bands: list[Span]) -> list[Band]:
        """A row is as high as its text in that band needs."""
        starts = [start for start, _ in bands]
        heights = [dict[int, int]() for _ in bands]
        merged = [dict[Area, int]() for _ in bands]
        for long in self._grid.long_texts:
            row, column, text, style = long
            width = self._columns.size(column)
            if len(text) * style.size * ADVANCE + PADDING < width and b"\n" not in text:
                continue
            start = self._columns.start(column)
            index = max(0, bisect_right(starts, start) - 1)
            room = min(self._end_of_room(long), bands[index][1]) - start
            own = heights[index].get(row) or self._grid.rows.size(row)
            if min(room, own) < LEAST_SIZE or (needed := _height_of(text, style, room)) <= own:
                continue
            if (merge := self._merges.get((row, column))) and needed < PAGE_HEIGHT / 2:
                merged[index][merge] = needed
                needed -= self._grid.rows.start(merge.bottom + 1) - self._grid.rows.start(row + 1)
            heights[index][row] = max(own, needed)
        return [
            Band(across, self._grid.rows.changed(grown), texts)
            for across, grown, texts in zip(bands, heights, merged, strict=True)
        ]

    def _end_of_room(self, long: LongText) -> float:
        row, column, _, style = long
        if merge := self._merges.get((row, column)):
            return self._columns.start(merge.right + 1)
        following = 1 if style.wraps else self._grid.filled.get(row, 0) >> column + 1
        free = (following & -following).bit_length() or MAX_COLUMN
        return self._columns.start(column + free)

    def _cut_down(self, across: list[Span], most_pages: int) -> None:
        bands = {band.across: band for band in self._bands_with_rows(across)}
        rows = bands[across[0]].rows
        ends = [min(self._grid.filled), max(self._grid.filled)] if self._grid.filled else []
        spans = [rows.span(row, row) for row in ends]
        needed = extent(spans + [rows.span(area.top, area.bottom) for area in self._figures])
        if needed <= self._limit and len(bands) == 1:
            room = self._height = max(needed, LEAST_HEIGHT)
            self._header_rows = range(0)
        else:
            self._height = max(PAGE_HEIGHT, min(self._width, PAGE_WIDTH))
            header = self._frozen("ySplit") or self._header()
            self._header_rows = _last_that_fit(rows, header, self._height)
            room = self._height - sum(map(rows.size, self._header_rows))
        spans_down = [(band.across, self._spans_down(band, room)) for band in bands.values()]
        tiles, is_cut = down_then_across(spans_down, room, most_pages)
        self.is_cut |= is_cut
        self.tiles = [self._tile(bands[band], down, room) for band, down in tiles]

    def _spans_down(self, band: Band, room: float) -> Iterator[Span]:
        rows, (left, right) = band.rows, self._columns_of(band.across)
        own = (1 << right + 1) - (1 << left)
        for filled, numbers in self._rows_by_columns.items():
            if filled & own:
                yield from (rows.span(row, row) for row in numbers)
        for area in self._merges.values():
            start, end = rows.span(area.top, area.bottom)
            if end - start > room / 2:  # Only the rows that its text needs stay together.
                last = rows.at(start + band.merged_texts.get(area, 1) - 1)
                end = rows.start(min(last, area.bottom) + 1)
            if left <= area.left <= right:
                yield start, end
        for area in self._figures:
            start, end = self._columns.span(area.left, area.right)
            is_whole = left <= area.left and area.right <= right
            if is_whole or (
                end - start > self._band_room and area.left <= right and left <= area.right
            ):
                yield rows.span(area.top, area.bottom)

    def _columns_of(self, band: Span) -> tuple[int, int]:
        left = min(self._columns.at(band[0]), MAX_COLUMN)
        return left, max(left, self._columns.at(band[1]) - 1)

    def _tile(self, band: Band, down: Span, room: float) -> Tile:
        def place(position: float) -> float:
            """Only a row that is higher than a page is cut, so only that has a fraction."""
            size = band.rows.size(row := band.rows.at(position))
            return row + ((position - band.rows.start(row)) / size if size > room else 0)

        top, bottom = place(down[0]), min(place(down[1]), self._grid.last_row + 1)
        left, right = self._columns_of(band.across)
        body = Area(int(top), left, max(int(top), ceil(bottom) - 1), right)
        header_rows = self._header_rows if self._header_rows.stop <= top else range(0)
        header_columns = self._header_columns if self._header_columns.stop <= left else range(0)
        hints: Hints = {
            "rows": [top, max(bottom, top + 1) if bottom <= top else bottom],
            "columns": [left, right + 1],
            "headerRows": [header_rows.start, header_rows.stop],
            "headerColumns": [header_columns.start, header_columns.stop],
            "widths": {
                str(column): self._widths[column] / self._grid.digit
                for column in (*header_columns, *range(left, right + 1))
                if column in self._widths
            },
            "width": self._width,
            "height": self._height,
        }
        return Tile(body, header_rows, header_columns, hints)

    def _frozen(self, split: str) -> range:
        pane = self._sheet.frame.find("{*}sheetViews/{*}sheetView/{*}pane")
        is_frozen = pane is not None and pane.get("state", "").startswith("frozen")
        count = number(pane.get(split)) if is_frozen and pane is not None else 0
        return range(1, int(min(count, MAX_COLUMN)) + 1)

    def _header(self) -> range:
        """The first row that fills most of the table's columns, if it has only text."""
        first = dict(islice(self._grid.filled.items(), MAX_ROWS_ABOVE_HEADER))
        most = max((filled.bit_count() for filled in first.values()), default=0)
        for place, filled in first.items():
            if filled.bit_count() >= max(2, 0.7 * most):
                cells = (
                    cell
                    for row in self._sheet.rows(place, place)
                    for cell in self._sheet.cells(row)
                )
                return range(place, place + all(kind.is_text for _, kind, _ in cells))
        return range(0)


def _height_of(text: bytes, style: Style, room: float) -> int:
    """The height of a text that is wrapped to this width, or 0 if it takes only one line."""
    letters = max(1, (room - PADDING) / (style.size * ADVANCE))
    lines = sum(ceil(_length(each) / letters) or 1 for each in text.split(b"\n"))
    return ceil(lines * style.size * LEADING) + 4 if lines > 1 else 0


def _last_that_fit(axis: Axis, header: range, room: float) -> range:
    end = axis.start(header.stop)
    fitting = (first for first in header if end - axis.start(first) <= room * MAX_HEADER_SHARE)
    first = next(fitting, None)
    return range(0) if first is None else range(first, header.stop)


def _length(text: bytes) -> int:
    """In letters. An East Asian one takes three bytes, and is as wide as two others."""
    if text.isascii():
        return len(text)
    letters = len(text.decode(errors="replace"))
    return max(letters, len(text) - letters)
