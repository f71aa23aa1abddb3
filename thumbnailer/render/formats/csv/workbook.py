"""A table as a workbook of one sheet, so that it gets a sheet's pages."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import chain, repeat, zip_longest

from ..office.cells import MAX_COLUMN
from ..office.package import OFFICE_LINKS
from ..office.sheets.strings import NAMESPACE
from .parsing import SAMPLE_ROWS, Rows, is_numeric

MAX_DIGITS = 45
# A workbook reads `_x0041_` as the letter with that code.
ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
PLAIN, ON_RIGHT, HEADER, HEADER_ON_RIGHT = range(4)
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
LINKS = f'<Relationships xmlns="{PACKAGE}/relationships">{{}}</Relationships>'
LINK = f'<Relationship Id="{{0}}" Type="{OFFICE_LINKS}/{{0}}" Target="{{1}}"/>'
STYLE = (
    '<xf fontId="{0}" fillId="{1}" borderId="0" numFmtId="0"><alignment vertical="top" {2}/></xf>'
)
PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types"/>',
    "_rels/.rels": LINKS.format(LINK.format("officeDocument", "xl/workbook.xml")),
    "xl/_rels/workbook.xml.rels": LINKS.format(
        LINK.format("worksheet", "sheet.xml") + LINK.format("styles", "styles.xml")
    ),
    "xl/workbook.xml": f'<workbook xmlns="{NAMESPACE}" xmlns:r="{OFFICE_LINKS}"><sheets>'
    '<sheet name=" " sheetId="1" r:id="worksheet"/></sheets></workbook>',
    "xl/styles.xml": f'<styleSheet xmlns="{NAMESPACE}"><fonts>'
    '<font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts><fills>'
    '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="solid"><fgColor rgb="FFDDE6F0"/></patternFill></fill></fills>'
    "<borders><border/></borders><cellXfs>"
    + "".join(
        STYLE.format(font, fill, side)
        for font, fill in ((0, 0), (1, 2))
        for side in ("", 'horizontal="right"')
    )
    + "</cellXfs></styleSheet>",
}


def as_workbook(rows: Rows, header: int) -> bytes:
    """Every value is text, so that nothing is rounded, calculated or taken for a date."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as book:
        for name, content in PARTS.items():
            book.writestr(name, content)
        book.writestr("xl/sheet.xml", "".join(_sheet(rows, header)))
    return buffer.getvalue()


def _sheet(rows: Rows, header: int) -> Iterator[str]:
    columns = list(zip_longest(*rows[header : header + SAMPLE_ROWS], fillvalue=""))[:MAX_COLUMN]
    styles = [ON_RIGHT if is_numeric(list(column[1:])) else PLAIN for column in columns]
    yield (
        f'<worksheet xmlns="{NAMESPACE}"><sheetViews><sheetView workbookViewId="0">'
        f'<pane ySplit="{header + 1}" state="frozen"/></sheetView></sheetViews><cols>'
    )
    longest = [0] * len(columns)
    for row in rows[header :: max(1, len(rows) // 2000)]:
        longest[: len(row)] = map(max, longest, map(len, row))
    for place, letters in enumerate(longest, 1):
        yield f'<col min="{place}" max="{place}" width="{min(letters * 1.1 + 3, MAX_DIGITS):.1f}"/>'
    yield "</cols><sheetData>"
    for index, row in enumerate(rows):
        own = [] if index < header else [HEADER + s for s in styles] if index == header else styles
        # No value has a NUL, so all of a row's can be escaped at once.
        text = (
            "\0".join(row[:MAX_COLUMN])
            .replace("&", "&amp;")
            .replace("<", "&lt;")
            .replace(">", "&gt;")
        )
        values = ESCAPE.sub("_x005F_", text).split("\0")
        yield "<row>"
        yield "".join(
            [
                f'<c s="{style}" t="inlineStr"><is><t>{value}</t></is></c>'
                if value
                else f'<c s="{style}"/>'
                for value, style in zip(values, chain(own, repeat(PLAIN)), strict=False)
            ]
        )
        yield "</row>"
    yield "</sheetData></worksheet>"
