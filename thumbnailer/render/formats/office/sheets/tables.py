"""Cuts a sheet's formatted tables to what a page can show.

The engine indexes every cell of every table, and refuses a sheet that has over 250,000.
"""

from copy import deepcopy

from lxml import etree

from ....toolkit.xml import attribute, integer, remove, serialise
from ..cells import Area, address, area_of
from ..package import Package

# A table's stripes go on past its last value, so we keep this many empty rows.
MARGIN = 120
# We cut a table around a run of hidden rows only if it is this long, as each cut restarts the
# stripes.
LONG_HIDDEN_RUN = 8


def cut_tables(
    package: Package,
    sheet: str,
    root: etree._Element,
    shown: list[Area],
    hidden_rows: list[list[int]],
) -> None:
    if not (entries := root.findall("{*}tableParts/{*}tablePart")):
        return
    rows = [row for row in root.iterfind("{*}sheetData/{*}row") if len(row)]
    last_row = max((integer(row.get("r")) for row in rows), default=0)
    last_column = max(area.right for area in shown)
    bands = [
        band
        for top, bottom in sorted({(area.top, area.bottom) for area in shown})
        for band in _shown_bands(hidden_rows, top, min(bottom, max(top, last_row) + MARGIN))
    ]
    targets = package.targets(sheet)
    for entry in entries:
        if not (part := targets.get(attribute(entry, "id"))):
            continue
        table = package.xml(part)
        pieces = [piece for band in bands if (piece := _piece(table, band, last_column))]
        if pieces == [table.get("ref")] or not package.file.workarounds.use("large table"):
            continue
        package.relink(
            sheet, [link for link in package.relationships(sheet) if link.target != part]
        )
        for piece in pieces:
            link = package.add(sheet, "table", "xml", serialise(_cut_to(table, piece)))
            entry.addprevious(copy := deepcopy(entry))
            copy.attrib.update({name: link.id for name in copy.attrib if name.endswith("}id")})
        remove(entry)


def _shown_bands(hidden_rows: list[list[int]], start: int, last_row: int) -> list[tuple[int, int]]:
    """The first and last row of each stretch between long runs of hidden rows."""
    bands = []
    for first, last in hidden_rows:
        if last - first + 1 >= LONG_HIDDEN_RUN and start <= first <= last_row:
            bands.append((start, first - 1))
            start = last + 1
    return [*bands, (start, last_row)]


def _piece(table: etree._Element, band: tuple[int, int], last_column: int) -> str | None:
    top, left, bottom, right = area_of(table.get("ref", ""))
    top, bottom, right = max(top, band[0]), min(bottom, band[1]), min(right, last_column)
    is_empty = top > bottom or left > right
    return None if is_empty else f"{address(top, left)}:{address(bottom, right)}"


def _cut_to(table: etree._Element, area: str) -> etree._Element:
    whole_top, _, whole_bottom, _ = area_of(table.get("ref", ""))
    top, left, bottom, right = area_of(area)
    piece = deepcopy(table)
    piece.set("ref", area)
    if bottom < whole_bottom:
        piece.set("totalsRowCount", "0")
    if top > whole_top:
        piece.set("headerRowCount", "0")
    for buttons in piece.findall("{*}autoFilter"):
        buttons.set("ref", area)
        if top > whole_top:
            remove(buttons)
    for columns in piece.iterfind("{*}tableColumns"):
        del columns[right - left + 1 :]
    return piece
