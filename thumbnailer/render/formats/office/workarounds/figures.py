"""Figures that only the slide engine knows. Each is rendered alone, and inserted as a picture."""

from copy import deepcopy

from lxml import etree

from ....toolkit.xml import local_name
from ..excerpt import PICTURED_TEXT
from .alone import render_alone
from .part import PREFIXES, Part, Size, parse_own_xml, picture_markup, replace, size_of

DIAGRAM = "http://schemas.openxmlformats.org/drawingml/2006/diagram"
USUAL_SIZE = (5_486_400, 3_200_400)
MAX_FIGURES = 24


def render_smart_art(part: Part) -> None:
    """The engines for Word and Excel leave SmartArt out."""
    for index, links in enumerate(part.all("relIds")):
        frame = next(links.iterancestors("{*}inline", "{*}anchor", "{*}graphicFrame"), None)
        if frame is None:
            continue
        is_on_sheet = local_name(frame) == "graphicFrame"
        size = size_of(frame.find("{*}xfrm/{*}ext" if is_on_sheet else "{*}extent"), USUAL_SIZE)
        copy = parse_own_xml(
            '<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="2" name=""/></p:nvGraphicFramePr>'
            f'<p:xfrm><a:off x="0" y="0"/><a:ext cx="{size[0]}" cy="{size[1]}"/></p:xfrm>'
            f'<a:graphic><a:graphicData uri="{DIAGRAM}"/></a:graphic></p:graphicFrame>'
        )
        copy[2][0].append(deepcopy(links))
        with part.losses_at(links):
            if index >= MAX_FIGURES:
                part.package.file.lose("engine")
                continue
            note_missing_shapes(part, links)
            if not (id := _as_picture(part, copy, size)):
                continue
        if is_on_sheet:
            replace(frame, parse_own_xml(picture_markup("xdr", id, size, name=PICTURED_TEXT)))
        elif (holder := links.getparent()) is not None:
            holder.set("uri", PREFIXES["pic"])
            replace(links, parse_own_xml(picture_markup("pic", id, size, name=PICTURED_TEXT)))


def render_shaped_pictures(part: Part) -> None:
    """The engine for Excel cannot fill a shape with a picture, and does not crop a picture to a
    shape.
    """
    plain = "{*}spPr/{*}prstGeom[@prst='rect']"
    shapes = [shape for shape in part.all("sp") if shape.find("{*}spPr/{*}blipFill") is not None]
    pictures = [
        picture
        for picture in part.all("pic")
        if picture.find(plain) is None and len(picture.findall("{*}spPr/*")) > 1
    ]
    for index, figure in enumerate(shapes + pictures):
        if index >= MAX_FIGURES:
            part.package.file.lose("engine")
            replace(figure)
            continue
        size, copy = size_of(figure.find("{*}spPr/{*}xfrm/{*}ext"), USUAL_SIZE), deepcopy(figure)
        for element in copy.iter(f"{{{etree.QName(figure).namespace}}}*"):
            element.tag = f"{{{PREFIXES['p']}}}{local_name(element)}"
        whole = f'<a:xfrm><a:off x="0" y="0"/><a:ext cx="{size[0]}" cy="{size[1]}"/></a:xfrm>'
        for properties in copy.iterfind("{*}spPr"):
            properties[:] = [
                parse_own_xml(whole),
                *(child for child in properties if local_name(child) != "xfrm"),
            ]
        if id := _as_picture(part, copy, size):
            name = "" if figure.find(".//{*}t") is None else PICTURED_TEXT
            picture = parse_own_xml(picture_markup("xdr", id, size, name=name))
            for place in figure.iterfind("{*}spPr/{*}xfrm"):
                replace(next(picture.iter("{*}xfrm")), place)
            replace(figure, picture)
        else:
            replace(figure)


def note_missing_shapes(part: Part, links: etree._Element) -> None:
    """Note a loss unless Office saved the shapes that it laid out for this SmartArt."""
    package = part.package
    if not (data := part.target(links, "dm")):
        package.file.lose("missing")
        return
    for pointer in package.xml(data).iter("{*}dataModelExt"):
        shapes = package.targets(part.name).get(pointer.get("relId", ""))
        if shapes and package.xml(shapes).find(".//{*}sp") is not None:
            return
    package.file.lose("engine")


def _as_picture(part: Part, figure: etree._Element, size: Size) -> str | None:
    """Return the id of a new picture of the figure, or None on failure."""
    image = render_alone(part, [figure], size)
    return part.add_picture(image) if image else None
