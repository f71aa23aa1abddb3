"""A sheet's rows and cells, found by searching its XML. Parsing them takes several times longer."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Set
from functools import cached_property
from itertools import pairwise, product, takewhile
from typing import NamedTuple

from lxml import etree

from ....toolkit.damage import Damaged
from ....toolkit.xml import integer, local_name, number, remove
from ....toolkit.xml_stream import (
    StreamingReader,
    after_end_tag,
    outermost_elements,
    parse_fragment,
    qualified,
    start_tag,
)
from ..cells import MAX_COLUMN, MAX_ROW, Area, column_number
from ..package import Package
from .strings import SharedStrings, text_in

TRUE = ("1", "true")
ATTRIBUTE = re.compile(rb"""(\w+)\s*=\s*["']([^"']*)""")
# The groups are the column's letters, the other attributes, a plain value, and any other content.
CELL = (
    r"""<{0}c\b(?: r="([A-Z]{{1,3}})\d+")?([^>]*)>(?:(?<!/>)\s*(?:"""
    r"(?:<{0}f\b[^>]*>(?:(?<!/>)[^<]*</{0}f>)?)?(?:<{0}v>|<{0}is><{0}t\b[^>]*>)([^<]+)"
    r"|(<(?!/)(?s:.*?))</{0}c>))?"
)
FORMULA = re.compile(rb"<(?:\w+:)?f\b[^>]*>[^<]*")
UNCALCULATED = b"?"


class Row(NamedTuple):
    number: int
    height: float | None
    """In points. It is 0 if the row is hidden, and None if it has the usual height."""
    source: bytes


class CellKind(NamedTuple):
    is_number: bool
    is_text: bool
    is_shared: bool
    style: int
    column: int | None


Cell = tuple[int, CellKind, bytes]
"""Its column, its kind, and its value as the XML spells it."""


class _Kinds(dict[bytes, CellKind]):
    """The keys are a cell's attributes. A sheet has few sets of those, so each is read once."""

    def __missing__(self, attributes: bytes) -> CellKind:
        found = {name: value.decode("latin-1") for name, value in ATTRIBUTE.findall(attributes)}
        letters = re.match(r"\$?([A-Z]{1,3})", found.get(b"r", "").upper())
        self[attributes] = kind = CellKind(
            is_number=found.get(b"t", "n") == "n",
            is_text=found.get(b"t") in ("s", "str", "inlineStr"),
            is_shared=found.get(b"t") == "s",
            style=integer(found.get(b"s")),
            column=column_number(letters[1]) if letters else None,
        )
        return kind


class _Columns(dict[bytes, int]):
    def __missing__(self, letters: bytes) -> int:
        self[letters] = column = column_number(letters.decode())
        return column


class Sheet:
    """A sheet as it was saved. It is read only as far as it is needed, and only once."""

    def __init__(self, package: Package, strings: SharedStrings, name: str, part: str) -> None:
        self.package = package
        self.name = name
        self.part = part
        self._strings = strings
        self._kinds, self._columns = _Kinds(), _Columns()
        self._read: list[Row] = []
        self._unread = self.all_rows()
        self._error: Exception | None = None

    @cached_property
    def frame(self) -> etree._Element:
        """All but the rows. What is stated after them costs a search of the whole part."""
        root, has_rows = self._head
        if has_rows:
            with self.package.open_xml(self.part) as stream:
                tail = after_end_tag(stream, qualified(root, "sheetData"))
            if not tail or b"</" not in tail:
                raise Damaged("the rows never end")
            root.extend(parse_fragment(tail[: tail.rindex(b"</")], root))
        for unseen in root.findall("{*}dataValidations"):
            remove(unseen)
        return root

    @cached_property
    def widths(self) -> dict[int, float]:
        """The columns that state their width, in digits. A hidden one has 0."""
        return {
            column: 0 if span.get("hidden") in TRUE else number(span.get("width"))
            for span in self._head[0].iterfind("{*}cols/{*}col")
            if span.get("hidden") in TRUE or number(span.get("width"), -1) >= 0
            for column in range(
                max(1, integer(span.get("min"))), min(integer(span.get("max")), MAX_COLUMN) + 1
            )
        }

    @cached_property
    def hidden_columns(self) -> set[int]:
        return {column for column, width in self.widths.items() if not width}

    def rows(self, first: int = 1, last: int = MAX_ROW) -> Iterator[Row]:
        """A hidden row comes without its source."""
        index = bisect_left(self._read, first, key=lambda row: row.number)
        while index < len(self._read) or self._read_row():
            if (row := self._read[index]).number > last:
                return
            if row.number >= first:
                yield row
            index += 1

    def visible_parts(self, area: Area) -> Iterator[Area]:
        rows = [row.number for row in self.rows(area.top, area.bottom) if row.height == 0]
        columns = self.hidden_columns.intersection(range(area.left, area.right + 1))
        down = _stretches_between([area.top - 1, *rows, area.bottom + 1])
        across = _stretches_between([area.left - 1, *columns, area.right + 1])
        for (top, bottom), (left, right) in product(down, across):
            yield Area(top, left, bottom, right)

    def all_rows(self) -> Iterator[Row]:
        """Read them afresh, with the sources of the hidden ones."""
        place = 0
        with self.package.open_xml(self.part) as stream:
            for source in outermost_elements(stream, qualified(self._root, "row")):
                stated = dict(ATTRIBUTE.findall(source, 0, source.index(b">")))
                place = integer(stated.get(b"r"), place + 1)
                if stated.get(b"hidden") in (b"1", b"true"):
                    yield Row(place, 0, source)
                else:
                    height = number(stated[b"ht"], -1) if b"ht" in stated else -1
                    yield Row(place, height if height >= 0 else None, source)

    def cells(self, row: Row) -> list[Cell]:
        """Return those that have something to show, also in hidden columns."""
        cells: list[Cell] = []
        if row.source.count(b"</") < 2:  # No cell has any content.
            return cells
        column, kinds, columns = 0, self._kinds, self._columns
        for letters, attributes, value, other in self._cell.findall(row.source):
            kind = kinds[attributes]
            column = columns[letters] if letters else kind.column or column + 1
            if other:
                rest = FORMULA.sub(b"", other)
                is_unknown = rest != other and not kind.is_text
                value = text_in(rest).strip() or UNCALCULATED * is_unknown
            if value and kind.is_shared:
                value = self._strings.text(value)
            if value and not value.isspace():
                cells.append((column, kind, value))
        return cells

    def with_sources(self, numbers: Set[int]) -> list[Row]:
        """Return the rows with these numbers, in order. A hidden one costs another reading."""
        first, last = min(numbers, default=1), max(numbers, default=0)
        rows = [row for row in self.rows(first, last) if row.number in numbers]
        if not all(row.source for row in rows):
            again = takewhile(lambda row: row.number <= last, self.all_rows())
            rows = [row for row in again if row.number in numbers]
        return rows

    def parsed(self, numbers: Set[int]) -> dict[int, etree._Element]:
        rows = self.with_sources(numbers)
        elements = parse_fragment(b"".join(row.source for row in rows), self._root)
        for row, element in zip(rows, elements, strict=True):
            element.set("r", str(row.number))
        return {row.number: element for row, element in zip(rows, elements, strict=True)}

    def _read_row(self) -> bool:
        # A generator that has failed looks as if it had ended, so we remember the failure.
        if self._error:
            raise self._error
        try:
            row = next(self._unread, None)
        except Exception as error:
            self._error = error
            raise
        if row:
            self._read.append(row._replace(source=b"") if row.height == 0 else row)
        return row is not None

    @cached_property
    def _root(self) -> etree._Element:
        with self.package.open_xml(self.part) as stream:
            return start_tag(stream)

    @cached_property
    def _cell(self) -> re.Pattern[bytes]:
        return re.compile(CELL.format(re.escape(qualified(self._root, "").decode())).encode())

    @cached_property
    def _head(self) -> tuple[etree._Element, bool]:
        """What comes before the first row, and whether there is a row."""
        with self.package.open_xml(self.part) as stream:
            reader = StreamingReader(stream, "row")
            # A drawing's anchor has an element called `row` too.
            first = next(
                (row for row in reader if local_name(row.getparent()) == "sheetData"), None
            )
        if first is not None:
            reader.cut_after(first)
            remove(first)
        return reader.root, first is not None


def _stretches_between(edges: list[int]) -> list[tuple[int, int]]:
    return [(low + 1, high - 1) for low, high in pairwise(sorted(edges)) if high > low + 1]
