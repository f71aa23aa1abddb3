"""A workbook. Its thumbnail is the top of its first sheet, and its pages are all of every sheet."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import islice

from ....errors import Fault, RenderError
from ....toolkit.damage import DAMAGE
from ....toolkit.document import Document
from ....toolkit.input_file import InputFile
from ....toolkit.judge import with_fallback
from ....toolkit.page_image import PageImage
from ....toolkit.paging import MAX_PAGES, Paperless, Section, unreadable
from ....toolkit.paper import one_line
from ....toolkit.xml import local_name
from ...libreoffice.converted import converted_workbook
from ..as_saved import whole_as_saved
from ..cells import MAX_COLUMN, MAX_ROW, Area
from ..package import Package
from .book import Book, Tab, first_filled_column
from .excerpt import SheetExcerpt
from .grid import Style, styles_of
from .layout import Layout, Tile
from .rows import Sheet

# A thumbnail shows fewer rows and columns than this, from the first that has content.
TOP_ROWS, TOP_COLUMNS = 60, 120
# Formatted rows above those are kept for their height, but only this many.
MAX_ROWS_ABOVE = 200


def open(file: InputFile) -> Document:
    workbook = Workbook(file)
    return Paperless(file, workbook.thumbnail, lambda _: workbook.sections())


class Workbook:
    def __init__(self, file: InputFile) -> None:
        self._file = file

    def thumbnail(self, file: InputFile) -> PageImage:
        # The first sheet is found without a look at the others, of which there may be hundreds.
        return self._render(next(self._book.shown_tabs()), _render_top, file.size)

    def sections(self) -> list[Section]:
        """The sheets share the pages, the smallest first, so that a long one hides no other."""
        tabs = list(islice(self._book.shown_tabs(), MAX_PAGES + 1))
        styles, sections, left = styles_of(self._book.package), {}, MAX_PAGES
        for done, tab in enumerate(sorted(tabs, key=self._size_of)):
            sections[tab] = self._section(tab, styles, max(1, left // (len(tabs) - done)))
            left -= len(sections[tab].pages)
        return [sections[tab] for tab in tabs]

    def _size_of(self, tab: Tab) -> int:
        return self._book.package.size(tab.sheet.part) if tab.sheet else 0

    def _section(self, tab: Tab, styles: list[Style], most_pages: int) -> Section:
        title = one_line(tab.name) or f"Sheet {tab.place + 1}"
        try:
            layout = Layout(sheet := tab.require_sheet(), styles, most_pages)
        except (RenderError, *DAMAGE) as error:
            if getattr(error, "fault", Fault.FILE) is not Fault.FILE:
                raise
            return unreadable(error, title)
        if not layout.tiles or local_name(sheet.frame) == "chartsheet":
            return Section([partial(self._render, tab, _render_top)], title)
        renderers = (partial(_render_tile, layout, tile) for tile in layout.tiles)
        return Section(
            [partial(self._render, tab, each) for each in renderers], title, layout.is_cut
        )

    def _render(
        self, tab: Tab, render: Callable[[InputFile, Book, Tab], PageImage], size: int
    ) -> PageImage:
        def of(book: Book, tab: Tab, file: InputFile) -> PageImage:
            rendered = render(file, book, tab)
            rendered.engine = "libreoffice" if file.is_converted else "chromium"
            return rendered

        def converted() -> PageImage:
            """LibreOffice may find content on other sheets than we do, so we go by the name."""
            book = self._converted
            return of(book, book.tab_named(tab.name), book.file.afresh(size))

        file = self._file.afresh(size)
        in_browser = partial(of, self._book, tab, file)
        return in_browser() if file.is_converted else with_fallback(file, in_browser, converted)

    @cached_property
    def _book(self) -> Book:
        return Book(self._file)

    @cached_property
    def _converted(self) -> Book:
        whole = whole_as_saved(Package(self._file, "xlsx"))
        return Book(converted_workbook(whole, "xlsx", is_optional=True))


def _render_top(file: InputFile, book: Book, tab: Tab) -> PageImage:
    return SheetExcerpt(file, book, tab, [_top_of(tab.require_sheet())]).render()


def _top_of(sheet: Sheet) -> Area:
    above, columns, bottom = [1], list[int](), MAX_ROW
    for row in (row for row in sheet.rows() if row.source):
        column = first_filled_column(sheet, row)
        if not (column or columns):
            above.append(row.number)
            continue
        columns.append(column or 1)
        if len(columns) == TOP_ROWS:
            bottom = row.number
            break
    if not columns and len(above) > MAX_ROWS_ABOVE:  # It has only drawings, or only formats.
        above, bottom = [1], above[MAX_ROWS_ABOVE]
    start = max(columns, default=1)
    visible = (each for each in range(start, MAX_COLUMN) if each not in sheet.hidden_columns)
    right = next(islice(visible, TOP_COLUMNS, None), MAX_COLUMN)
    return Area(above[-MAX_ROWS_ABOVE:][0], 1, bottom, right)


def _render_tile(layout: Layout, tile: Tile, file: InputFile, book: Book, tab: Tab) -> PageImage:
    excerpt = SheetExcerpt(file, book, tab, tile.areas)
    if book.package is layout.package:
        layout.drawings.keep_only_those_in(tile.body, excerpt.package)
    tops = (area.top for area in layout.drawings.areas if area.overlap(tile.body))
    return excerpt.render(tile.hints | {"title": one_line(tab.name)}, min(tops, default=None))
