"""The values in some areas of a sheet, including its hidden cells."""

import html
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import lru_cache

from ....toolkit.xml import number
from ..cells import MAX_COLUMN, Area
from .rows import UNCALCULATED, Sheet

Value = float | str
"""Text is in lower case, as Excel compares it."""


def values_within(
    sheet: Sheet, areas: list[Area], all_areas: list[Area]
) -> dict[tuple[int, int], Value]:
    """The keys are rows and columns. One reading of the sheet serves `all_areas`."""
    spans = frozenset((area.left, min(area.right, MAX_COLUMN)) for area in all_areas)
    columns = _columns(sheet, spans, max(area.bottom for area in all_areas))
    # Copying and pasting can split a range into thousands of areas.
    return {
        (rows[index], column): values[index]
        for area in areas
        for column, (rows, values) in columns.items()
        if area.left <= column <= area.right
        for index in range(bisect_left(rows, area.top), bisect_right(rows, area.bottom))
    }


@lru_cache(maxsize=1)  # The next page most likely has the same rules.
def _columns(
    sheet: Sheet, spans: frozenset[tuple[int, int]], last_row: int
) -> dict[int, tuple[list[int], list[Value]]]:
    wanted = {column for left, right in spans for column in range(left, right + 1)}
    columns = defaultdict[int, tuple[list[int], list[Value]]](lambda: ([], []))
    for row in sheet.all_rows():
        if row.number > last_row:
            break
        for column, kind, value in sheet.cells(row):
            if column in wanted and (kind.is_text or value != UNCALCULATED):
                rows, values = columns[column]
                rows.append(row.number)
                text = value.decode(errors="replace")
                values.append(
                    float(number(text)) if kind.is_number else html.unescape(text).casefold()
                )
    return columns
