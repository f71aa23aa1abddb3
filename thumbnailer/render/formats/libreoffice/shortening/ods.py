"""The top of each sheet of an OpenDocument spreadsheet, zipped or flat."""

import re
from collections.abc import Iterator

from ....toolkit.converting import with_entries
from ....toolkit.input_file import InputFile
from ....toolkit.xml import parse_xml
from ..saved_results import frozen_ods

CONTENT = "content.xml"
# A smaller workbook is quick as it is.
LEAST_BYTES = 2**20
# We keep this many visible rows with content, which is more than a thumbnail or all pages show.
THUMBNAIL_ROWS, PAGES_ROWS = 300, 61_000
# Rows that are kept for a formula may have formulas that need still more. We follow this far.
MAX_ROUNDS = 3

# Every program that we know of writes these prefixes. A file with others stays whole.
SHEET_START, SHEET_END = b"<table:table ", b"</table:table>"
ROW = re.compile(rb"(?s)<table:table-row(?=[\s/>])([^>]*+)(?:(?<=/)>|>(.*?)</table:table-row>)")
REPEATS = re.compile(rb"""number-rows-repeated=["'](\d{1,9})""")
IS_HIDDEN = re.compile(rb"""visibility=["'](?:collapse|filter)""")
ROW_GROUP = re.compile(rb"<(/?)(table:table-(?:row-group|header-rows|rows))\b[^>]*+(?<!/)>")
FORMULA = re.compile(rb"""\btable:formula=("[^"]*+"|'[^']*+')""")
NAMED = re.compile(rb"<table:named-(?:range|expression)\s[^>]*+>")
CHART_PART = re.compile(rb"<chart:[^>]*+>")
ROW_NUMBER = re.compile(rb"\.\$?[A-Z]{1,3}\$?(\d{1,9})")
# These may read any row: a whole column or row, or an address that is worked out.
READS_ANYWHERE = re.compile(rb"(?i)\.\$?(?:[A-Z]{1,3}|\d+)[:\]]|INDIRECT|OFFSET|PIVOT|MULTIPLE")


def top_of_sheets(file: InputFile, rows: int) -> InputFile:
    """Return the file itself if it is short, or if what shows may depend on all of its rows."""
    xml = file.zip.read(CONTENT) if file.is_zip else file.rewound().read()
    if len(xml) < LEAST_BYTES:
        return file
    names = file.zip.names if file.is_zip else []
    charts = b"".join(file.zip.read(name) for name in names if name.endswith(f"/{CONTENT}"))
    last_row = 0
    for _ in range(MAX_ROUNDS):
        top = frozen_ods(b"".join(_pieces(xml, rows, last_row)))
        needed = _last_row_read(top + charts)
        if needed is None:
            break
        if needed <= last_row:
            parse_xml(top)  # This raises if a table inside a cell has misled us.
            return with_entries(file, {CONTENT: top}) if file.is_zip else file.with_content(top)
        last_row = needed
    return file


def _pieces(xml: bytes, rows: int, last_row: int) -> Iterator[bytes]:
    at = 0
    while (start := xml.find(SHEET_START, at)) >= 0 and (end := xml.find(SHEET_END, start)) >= 0:
        cut = _end_of_top(xml, start, end, rows, last_row)
        yield xml[at:cut]
        yield from _end_tags(xml[start:cut])
        # What follows the last row, such as the conditional formats, stays.
        at = xml.rfind(b"</table:table-row", cut, end)
        at = cut if at < 0 else xml.index(b">", at) + 1
        yield ROW_GROUP.sub(b"", xml[at:end])
        at = end
    yield xml[at:]


def _end_of_top(xml: bytes, start: int, end: int, left: int, last_row: int) -> int:
    number = 0
    for row in ROW.finditer(xml, start, end):
        number += int(repeats[1]) if (repeats := REPEATS.search(row[1])) else 1
        left -= b"<text:p" in (row[2] or b"") and not IS_HIDDEN.search(row[1])
        if left <= 0 and number >= last_row:
            return row.end()
    return end


def _end_tags(top: bytes) -> list[bytes]:
    """Those of the groups of rows that are still open, the innermost first."""
    groups: list[bytes] = []
    for is_end, name in ROW_GROUP.findall(top):
        groups = groups[1:] if is_end else [b"</%s>" % name, *groups]
    return groups


def _last_row_read(xml: bytes) -> int | None:
    """The furthest row, of any sheet, that a chart or a formula reads. None means any row."""
    formulas = FORMULA.findall(xml)
    readers = b" ".join([*formulas, *(NAMED.findall(xml) if formulas else [])])
    if READS_ANYWHERE.search(readers):
        return None
    readers += b" ".join(CHART_PART.findall(xml))
    return max(map(int, ROW_NUMBER.findall(readers)), default=0)
