"""Finds a table's separator, and where the table starts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...toolkit.damage import decoding
from ...toolkit.paper import printable

Rows = list[list[str]]

# On a tie the earlier separator wins. The comma is last, as it is the likeliest to be part of a
# value.
SEPARATORS = "\t;|,"
SAMPLE_ROWS = 200
NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?\d[\d.,'\s]*([eE][-+]?\d+)?\s?[%$€£¥)]?")
EMPTY_ROWS = re.compile(r"[\s;|,]*(\n|\Z)")
SAMPLE_CHARACTERS = 2**17

csv.field_size_limit(2**30)


class Table(NamedTuple):
    rows: Iterator[list[str]]
    """All but the empty ones."""
    header: int
    """How many rows of titles or notes come before the header."""


def read_table(text: str, separators: str = SEPARATORS) -> Table:
    text = printable(text)
    text = text[empty.end() :] if (empty := EMPTY_ROWS.match(text)) else text
    if declared := re.match(r'"?sep=(.)"?[\t;,]*\n', text, re.IGNORECASE):
        text, separators = text[declared.end() :], declared[1]
    samples = {
        separator: list(islice(_split(text[:SAMPLE_CHARACTERS], separator), SAMPLE_ROWS))
        for separator in separators
    }
    best = max(samples, key=lambda separator: _regularity(samples[separator]))
    return Table(_split(text, best), _start(samples[best]))


def first_rows(text: str, count: int, separators: str = SEPARATORS) -> Rows:
    """Return rows from the header on, each value on one line."""
    table = read_table(text, separators)
    rows = islice(table.rows, table.header, table.header + count)
    return [[" ".join(value.split()) for value in row] for row in rows]


def is_numeric(column: list[str]) -> bool:
    filled = [value for value in column if value]
    return sum(bool(NUMBER.fullmatch(value)) for value in filled) * 2 > len(filled)


def _split(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ")
    with decoding():
        yield from filter(any, (list(map(str.strip, row)) for row in reader))


def _table_width(rows: Rows) -> int:
    """Return the commonest number of columns, unless a header starts a wider table further down."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    for width in sorted(widths, reverse=True):
        start = next(index for index, row in enumerate(rows) if len(row) == width)
        if widths[width] >= 0.9 * (len(rows) - start) and _is_header(rows[start:]):
            return width
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))
    return width if count * 4 >= len(rows) else 1


def _regularity(rows: Rows) -> tuple[float, bool]:
    if (width := _table_width(rows)) == 1:
        return 0, all(len(row) == 1 for row in rows)
    return sum(len(row) == width for row in rows) / len(rows), False


def _is_header(rows: Rows) -> bool:
    """Whether the first row is all words, above a row with figures."""
    has_figures = [
        any(value[:1].isdigit() or NUMBER.fullmatch(value) for value in row) for row in rows[:2]
    ]
    return has_figures == [False, True]


def _start(rows: Rows) -> int:
    """Return the index of the row where the table starts, after any title, comments or notes."""
    width = _table_width(rows)
    sparse = None
    for index, row in enumerate(rows if width > 1 else []):
        extent = max(position for position, value in enumerate(row, 1) if value)
        if row[0].startswith("#") and len(row) != width:
            continue
        # A title either has fewer cells than the table, or is padded with empty ones.
        if extent > (width / 2 if len(row) >= width else width * 2 / 3):
            return index if sparse is None or _is_header(rows[index:]) else sparse
        if sparse is None and len(row) >= width and sum(map(bool, row)) > 1:
            sparse = index  # This partly filled row is data, unless a header follows it.
    return 0
