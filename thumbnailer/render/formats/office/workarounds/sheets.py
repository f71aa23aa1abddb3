"""Workarounds for worksheets."""

import re

from lxml import etree

from ....errors import RenderError
from ....toolkit.damage import DAMAGE
from ....toolkit.xml import attribute, integer, number
from ..cells import position
from ..package import OFFICE_LINKS, Package
from ..pictures import open_picture
from .part import EMU_PER_PIXEL, XMLNS, Part, parse_own_xml, picture_markup

WPS_PICTURE = re.compile(r'DISPIMG\("([^"]+)"')
DIGIT_PIXELS, POINT_PIXELS = 7, 4 / 3
MAX_PICTURES = 200


def float_pictures_in_cells(sheet: Part) -> None:
    """Turn pictures in cells into floating ones. The engine would show the error that such a cell
    holds for older programs.
    """
    package = sheet.package
    excels, wps = _rich_value_pictures(package), _wps_pictures(package)
    placed: list[tuple[etree._Element, str]] = []
    for cell in sheet.all("c"):
        named = WPS_PICTURE.search(cell.findtext("{*}f", ""))
        if not named and not (cell.get("vm") and cell.get("t") == "e"):
            continue
        if picture := wps.get(named[1]) if named else excels.get(integer(cell.get("vm"))):
            placed.append((cell, picture))
        else:
            package.file.lose("missing")
        del cell[:]
        for name in {"t", "vm"} & set(cell.attrib):
            del cell.attrib[name]
    if not placed:
        return
    if len(placed) > MAX_PICTURES:
        package.file.lose("limit", share=0)
    drawing = _drawing_of(sheet)
    for cell, picture in placed[:MAX_PICTURES]:
        try:
            shape = open_picture(package.read(picture), package).size
        except (RenderError, *DAMAGE):
            package.file.lose("damage")
        else:
            drawing.root.append(_anchor(sheet, cell, shape, drawing.link_picture(picture)))
    package.write(drawing.name, drawing.root)


def _rich_value_pictures(package: Package) -> dict[int, str | None]:
    """Return the pictures by the `vm` attribute of their cells, which leads through four lists to a
    link.
    """

    def listed(kind: str, path: str) -> dict[int, etree._Element]:
        parts = package.related(package.main, kind)
        return dict(
            enumerate(element for part in parts for element in package.xml(part).iterfind(path))
        )

    blocks = listed("sheetMetadata", "{*}futureMetadata[@name='XLRICHVALUE']/{*}bk//{*}rvb")
    values, structures = listed("rdRichValue", "{*}rv"), listed("rdRichValueStructure", "{*}s")
    lists = {
        "_rvRel:LocalImageIdentifier": ("richValueRel", "{*}rel"),
        "WebImageIdentifier": ("rdRichValueWebImage", "{*}webImageSrd/{*}blip"),
    }
    links = {key: listed(*where) for key, where in lists.items()}
    pictures = {}
    for index, record in listed("sheetMetadata", "{*}valueMetadata/{*}bk/{*}rc").items():
        try:
            value = values[integer(blocks[integer(record.get("v"))].get("i"))]
            for key, field in zip(
                structures[integer(value.get("s"))], value.iterfind("{*}v"), strict=False
            ):
                if (name := key.get("n", "")) in lists:
                    holder = package.related(package.main, lists[name][0])[0]
                    id = attribute(links[name][integer(field.text)], "id")
                    pictures[index + 1] = package.targets(holder).get(id)
        except LookupError:
            continue
    return pictures


def _wps_pictures(package: Package) -> dict[str, str | None]:
    return {
        label.get("name", ""): package.targets(part).get(attribute(blip, "embed"))
        for part in package.related(package.main, "cellImage")
        for picture in package.xml(part).iter("{*}pic")
        for label in picture.iter("{*}cNvPr")
        for blip in picture.iter("{*}blip")
    }


def _drawing_of(sheet: Part) -> Part:
    package = sheet.package
    if not (name := sheet.target(sheet.root.find("{*}drawing"), "id")):
        link = package.add(sheet.name, "drawing", "xml", f"<xdr:wsDr {XMLNS}/>".encode())
        tag = f"{{{etree.QName(sheet.root).namespace}}}drawing"
        etree.SubElement(sheet.root, tag, {f"{{{OFFICE_LINKS}}}id": link.id})
        name = link.target
    return Part(package, name, package.xml(name))


def _anchor(sheet: Part, cell: etree._Element, shape: tuple[int, int], id: str) -> etree._Element:
    """Return an anchor that shows the picture in the middle of its cell, as large as fits."""
    row, column = position(cell.get("r", ""))
    merges = (merge.get("ref", "").partition(":") for merge in sheet.all("mergeCell"))
    last_row, last_column = position(
        next((ends[2] for ends in merges if ends[0] == cell.get("r")), "") or cell.get("r", "")
    )
    widths = {
        index: number(span.get("width"), 9)
        for span in sheet.all("col")
        for index in range(
            max(column, integer(span.get("min"))), min(last_column, integer(span.get("max"))) + 1
        )
    }
    heights = {integer(line.get("r")): number(line.get("ht"), 15) for line in sheet.all("row")}
    room = (
        sum(widths.get(index, 9) for index in range(column, last_column + 1)) * DIGIT_PIXELS,
        sum(heights.get(index, 15) for index in range(row, min(last_row, row + 99) + 1))
        * POINT_PIXELS,
    )
    scale = min(room[0] / shape[0], room[1] / shape[1])
    width, height = (max(1, round(side * scale * EMU_PER_PIXEL)) for side in shape)
    left, top = (
        max(0, round(length * EMU_PER_PIXEL - used) // 2)
        for length, used in zip(room, (width, height), strict=True)
    )
    start = f"<xdr:col>{column - 1}</xdr:col><xdr:colOff>{{}}</xdr:colOff>"
    start += f"<xdr:row>{row - 1}</xdr:row><xdr:rowOff>{{}}</xdr:rowOff>"
    return parse_own_xml(
        f'<xdr:twoCellAnchor editAs="oneCell"><xdr:from>{start.format(left, top)}</xdr:from>'
        f"<xdr:to>{start.format(left + width, top + height)}</xdr:to>"
        f"{picture_markup('xdr', id, (width, height))}<xdr:clientData/></xdr:twoCellAnchor>"
    )
