"""The top rows of a sheet, and the shared strings that they use."""

import re
from copy import deepcopy

from lxml import etree

from ...toolkit.damage import Damaged
from ...toolkit.xml import integer, local_name, remove
from ..ooxml.package import Package
from ..ooxml.streaming import Reader, chunks_from, parse_fragment, qualified

MAX_CELLS_IN_ROW = 120
# Rows that are hidden, or only formatted, stay for their height; their cells go past this many.
MAX_IDLE_ROWS = 200
NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
TRUE = ("1", "true")


class Worksheet:
    def __init__(self, package: Package, part: str, rows: int) -> None:
        self.part = part
        self.has_values = False
        self.has_cells = False
        with package.open(part) as stream:
            reader = Reader(stream, "row")
            last = self._read_rows(reader, rows)
        if last is not None:
            reader.cut_after(last)
            _restore_tail(package, part, reader.root, integer(last.get("r")))
        self.root = reader.root
        for unseen in self.root.findall("{*}dataValidations"):
            remove(unseen)

    def _read_rows(self, reader: Reader, wanted: int) -> etree._Element | None:
        """Thin out the rows as they come, and return the last one if there may be more."""
        idle = 0
        for row in reader:
            if local_name(row.getparent()) != "sheetData":  # an anchor's row number
                continue
            del row[MAX_CELLS_IN_ROW:]
            if row.get("hidden") in TRUE:
                del row[:]
                continue
            self.has_cells |= len(row) > 0
            self.has_values = self.has_values or any(each.text for each in row.iter("{*}v", "{*}t"))
            if self.has_values:
                wanted -= 1
                if not wanted:
                    return row
            elif (idle := idle + 1) > MAX_IDLE_ROWS:
                del row[:]
        return None


def _restore_tail(package: Package, part: str, root: etree._Element, last_row: int) -> None:
    """Merges, conditional formats, tables and drawings are stated after the last row."""
    end_of_rows = b"</%s>" % qualified(root, "sheetData")
    with package.open(part) as stream:
        tail = b"".join(chunks_from(stream, end_of_rows))
    if not tail:
        raise Damaged("the rows never end")
    root.extend(parse_fragment(tail[len(end_of_rows) : tail.rindex(b"</")], root))
    for entry in list(root.iter("{*}mergeCell", "{*}hyperlink")):
        first_row = re.search(r"\d+", entry.get("ref", ""))
        if first_row and 0 < last_row < int(first_row[0]):
            remove(entry)


class SharedStrings:
    """Numbers afresh the few strings that an excerpt uses."""

    def __init__(self) -> None:
        self._new_numbers: dict[int, int] = {}

    @property
    def are_needed(self) -> bool:
        return bool(self._new_numbers)

    def renumber(self, sheet: etree._Element) -> None:
        for value in sheet.iterfind("{*}sheetData/{*}row/{*}c[@t='s']/{*}v"):
            if value.text:
                number = self._new_numbers.setdefault(
                    integer(value.text, -1), len(self._new_numbers)
                )
                value.text = str(number)

    def table(self, package: Package, part: str) -> etree._Element:
        table = etree.Element(f"{{{NAMESPACE}}}sst", nsmap={None: NAMESPACE})
        found: dict[int, etree._Element] = {}
        with package.open(part) as stream:
            for number, string in enumerate(Reader(stream, "si") if self.are_needed else ()):
                if number in self._new_numbers:
                    found[number] = deepcopy(string)
                    if len(found) == len(self._new_numbers):
                        break
                string.clear()
        for number in self._new_numbers:
            table.append(found.get(number, etree.Element(f"{{{NAMESPACE}}}si")))
        return table
