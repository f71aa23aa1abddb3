"""Repairs to slides, and to the layouts and masters that they inherit from."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice

from lxml import etree

from ....toolkit.xml import attribute, integer, local_name
from .part import Part, parse_own_xml, picture_markup, replace, size_of
from .redrawn import note_missing_shapes

TITLES = ("title", "ctrTitle")
BODIES = ("body", "subTitle", "obj")


def show_object_previews(part: Part) -> None:
    """PowerPoint 2007 keeps an embedded object's picture in a VML part, which the engine does not
    read.
    """
    package = part.package
    previews: dict[str | None, str | None] = {}
    for drawing in package.related(part.name, "vmlDrawing"):
        for shape in package.xml(drawing).iter("{*}shape"):
            for image in shape.iterfind("{*}imagedata"):
                target = package.targets(drawing).get(attribute(image, "relid"))
                previews |= dict.fromkeys([shape.get("id"), attribute(shape, "spid")], target)
    for frame in part.all("graphicFrame"):
        embedded, place = frame.find(".//{*}oleObj"), frame.find("{*}xfrm")
        if embedded is None or place is None or frame.find(".//{*}pic") is not None:
            continue
        if preview := previews.get(embedded.get("spid")):
            size = size_of(place.find("{*}ext"), (1, 1))
            picture = parse_own_xml(picture_markup("p", part.link_picture(preview), size))
            for own_place in picture.iter("{*}xfrm"):
                own_place[:] = list(place)
            replace(frame, picture)
        else:
            package.file.lose("engine" if part.target(embedded, "id") else "missing")


def note_smart_art_without_shapes(part: Part) -> None:
    """Office 2007 saved no shapes for SmartArt, and the engine then lists the words in place of the
    diagram.
    """
    for links in part.all("relIds"):
        note_missing_shapes(part, links)


def inherit_picture_fills(part: Part) -> None:
    """The engine lets a placeholder inherit its layout's or master's colour, but not a picture."""
    templates = _layout_and_master(part)
    for shape in part.all("sp"):
        if (own := shape.find("{*}spPr")) is None or _fill(shape) is not None:
            continue
        ancestors = list(_ancestors(shape, templates))
        fills = ((template, _fill(ancestor)) for template, ancestor in ancestors)
        for template, fill in [pair for pair in fills if pair[1] is not None][:1]:
            if fill is not None and (source := template.target(fill.find("{*}blip"), "embed")):
                # Once the shape has a picture, the engine no longer inherits its position either,
                # so we copy that.
                places = (
                    place
                    for _, ancestor in ancestors
                    for place in ancestor.iterfind("{*}spPr/{*}xfrm")
                )
                if own.find("{*}xfrm") is None:
                    own[:0] = map(deepcopy, islice(places, 1))
                own.append(copy := deepcopy(fill))
                for blip in copy.iter("{*}blip"):
                    id = part.link_picture(source)
                    blip.attrib.update(
                        {name: id for name in blip.attrib if name.endswith("}embed")}
                    )


def inherit_direction(part: Part) -> None:
    """The engine puts bullets on the right only if the paragraph itself is marked right-to-left."""
    templates = _layout_and_master(part)
    sources = [part.root, *(template.root for template in templates)]
    if not any(source.find(".//{*}*[@rtl='1']") is not None for source in sources):
        return
    for shape in part.all("sp"):
        shapes = [shape, *(ancestor for _, ancestor in _ancestors(shape, templates))]
        styles = [holder.find("{*}txBody/{*}lstStyle") for holder in shapes]
        if kind := _placeholder(shape):
            name = (
                "titleStyle"
                if kind[0] == "title"
                else "bodyStyle"
                if kind[0] == "body"
                else "otherStyle"
            )
            styles += [template.root.find(f"{{*}}txStyles/{{*}}{name}") for template in templates]
        for paragraph in shape.iterfind("{*}txBody/{*}p"):
            if (own := paragraph.find("{*}pPr")) is None:
                paragraph.insert(0, own := parse_own_xml("<a:pPr/>"))
            level = f"{{*}}lvl{min(abs(integer(own.get('lvl'))), 8) + 1}pPr[@rtl]"
            levels = (style.find(level) for style in styles if style is not None)
            inherited = next((stated.get("rtl") for stated in levels if stated is not None), None)
            if inherited in ("1", "true") and "rtl" not in own.attrib:
                own.set("rtl", "1")


def _layout_and_master(slide: Part) -> list[Part]:
    """Return the slide's layout, and then its master."""
    package = slide.package
    layouts = package.related(slide.name, "slideLayout")
    masters = [master for layout in layouts for master in package.related(layout, "slideMaster")]
    return [Part(package, name, package.xml(name)) for name in layouts + masters]


def _ancestors(
    shape: etree._Element, templates: list[Part]
) -> Iterator[tuple[Part, etree._Element]]:
    """The placeholders that a shape inherits from, nearest first."""
    if not (wanted := _placeholder(shape)):
        return
    for template in templates:
        kinds = [
            (candidate, kind)
            for candidate in template.all("sp")
            if (kind := _placeholder(candidate))
        ]
        same_type = [candidate for candidate, kind in kinds if kind[0] == wanted[0]]
        for ancestor in ([candidate for candidate, kind in kinds if kind == wanted] or same_type)[
            :1
        ]:
            yield template, ancestor


def _placeholder(shape: etree._Element) -> tuple[str, str] | None:
    """Return a placeholder's type, as a master would call it, and its index."""
    if (found := shape.find("{*}nvSpPr/{*}nvPr/{*}ph")) is None:
        return None
    type = found.get("type", "obj")
    return "title" if type in TITLES else "body" if type in BODIES else type, found.get("idx", "0")


def _fill(shape: etree._Element) -> etree._Element | None:
    return next(
        (child for child in shape.iterfind("{*}spPr/*") if local_name(child).endswith("Fill")), None
    )
