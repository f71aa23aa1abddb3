"""A workbook as it was saved, and which of its sheets show."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from lxml import etree

from ....errors import ErrorCode, RenderError
from ....toolkit.converting import ConverterDocument
from ....toolkit.damage import DAMAGE, Damaged
from ....toolkit.input_file import InputFile
from ....toolkit.xml import attribute
from ..package import Package
from .exported import hidden_places
from .rows import Row, Sheet
from .strings import SharedStrings


class Tab(NamedTuple):
    place: int
    """How many sheets come before it, shown or not."""
    name: str
    sheet: Sheet | None

    def require_sheet(self) -> Sheet:
        if not self.sheet:
            message = f"The workbook's sheet {self.place + 1} is missing."
            raise RenderError(ErrorCode.CORRUPT, message)
        return self.sheet


class Book:
    """Nothing changes it, so all pages share what has been read of it."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.package = package = Package(file, "xlsx")
        self.root = package.xml(package.main)
        self.strings = SharedStrings(package)
        targets = package.targets(package.main)
        self.tabs = []
        for place, entry in enumerate(sheet_entries(self.root)):
            name, part = entry.get("name", ""), targets.get(attribute(entry, "id"))
            sheet = Sheet(package, self.strings, name, part) if part else None
            self.tabs.append(Tab(place, name, sheet))

    def tab_named(self, name: str) -> Tab:
        for tab in self.tabs:
            if tab.name.casefold() == name.casefold():
                return tab
        raise Damaged("the workbook has no such sheet")

    @cached_property
    def defined_names(self) -> dict[str, str]:
        names = self.root.iterfind("{*}definedNames/{*}definedName")
        return {name.get("name", "").upper(): name.text or "" for name in names}

    @cached_property
    def calculated(self) -> "Book":
        """LibreOffice's copy, which has a value for each formula."""
        converter = ConverterDocument(self.file, "xlsx", is_optional=True)
        return Book(converter.convert(self.file, "xlsx"))

    def shown_tabs(self) -> Iterator[Tab]:
        """Yield the visible sheets with content, or if there is none, those with formatted cells.

        A sheet that is missing or damaged is yielded too, so that its page reports that.
        """
        has_any, only_formatted = False, []
        hidden = hidden_places(self.package, len(self.tabs))
        for tab, entry in zip(self.tabs, sheet_entries(self.root), strict=True):
            is_hidden = tab.place in hidden or entry.get("state", "visible") != "visible"
            if is_hidden or not attribute(entry, "id"):
                continue
            try:
                if (sheet := tab.sheet) and not _has_content(sheet):
                    only_formatted += [tab] * any(b'c r="' in row.source for row in sheet.rows())
                    continue
            except DAMAGE:
                pass
            has_any = True
            yield tab
        if not has_any:
            if not only_formatted:
                message = "The workbook has no visible sheet with content."
                raise RenderError(ErrorCode.EMPTY, message)
            yield from only_formatted


def sheet_entries(book: etree._Element) -> list[etree._Element]:
    return book.findall("{*}sheets/{*}sheet")


def first_filled_column(sheet: Sheet, row: Row) -> int | None:
    filled = (column for column, _, _ in sheet.cells(row) if column not in sheet.hidden_columns)
    return next(filled, None)


def _has_content(sheet: Sheet) -> bool:
    if any(first_filled_column(sheet, row) for row in sheet.rows()):
        return True
    sheet.frame  # noqa: B018 - this raises if the sheet only seems empty because it is damaged
    drawings = sheet.package.related(sheet.part, "drawing")
    return any(b"Anchor" in sheet.package.open_xml(part).read() for part in drawings)
