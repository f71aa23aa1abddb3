"""Repairs to slides, and to the layouts and masters that they inherit from."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice

from lxml import etree

from ....toolkit.xml import attribute, integer, local_name
from .part import Part, built, picture_markup, replace, size_of
from .redrawn import note_missing_shapes

TITLES = ("title", "ctrTitle")
BODIES = ("body", "subTitle", "obj")


def show_object_previews(part: Part) -> None:
    """PowerPoint 2007 keeps an embedded object's picture in a VML part, unseen by the engine."""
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
            picture = built(picture_markup("p", part.link_picture(preview), size))
            for own_place in picture.iter("{*}xfrm"):
                own_place[:] = list(place)
            replace(frame, picture)
        else:
            package.file.lose("engine" if part.target(embedded, "id") else "missing")


def note_smart_art_without_shapes(part: Part) -> None:
    """Office 2007 saved none, and the engine then lists the words in place of the diagram."""
    for links in part.all("relIds"):
        note_missing_shapes(part, links)


def inherit_picture_fills(part: Part) -> None:
    """A placeholder gets its layout's or master's colour from the engine, but not a picture."""
    templates = _templates(part)
    for shape in part.all("sp"):
        if (own := shape.find("{*}spPr")) is None or _fill(shape) is not None:
            continue
        ancestors = list(_ancestors(shape, templates))
        fills = ((template, _fill(it)) for template, it in ancestors)
        for template, fill in [pair for pair in fills if pair[1] is not None][:1]:
            if fill is not None and (source := template.target(fill.find("{*}blip"), "embed")):
                # With a picture, the engine no longer looks up the shape's place either.
                places = (it for _, each in ancestors for it in each.iterfind("{*}spPr/{*}xfrm"))
                if own.find("{*}xfrm") is None:
                    own[:0] = map(deepcopy, islice(places, 1))
                own.append(copy := deepcopy(fill))
                for blip in copy.iter("{*}blip"):
                    id = part.link_picture(source)
                    blip.attrib.update({it: id for it in blip.attrib if it.endswith("}embed")})


def inherit_direction(part: Part) -> None:
    """The engine puts bullets on the right only if the paragraph itself says that it runs so."""
    templates = _templates(part)
    sources = [part.root, *(it.root for it in templates)]
    if not any(source.find(".//{*}*[@rtl='1']") is not None for source in sources):
        return
    for shape in part.all("sp"):
        shapes = [shape, *(it for _, it in _ancestors(shape, templates))]
        styles = [it.find("{*}txBody/{*}lstStyle") for it in shapes]
        if kind := _placeholder(shape):
            name = (
                "titleStyle"
                if kind[0] == "title"
                else "bodyStyle"
                if kind[0] == "body"
                else "otherStyle"
            )
            styles += [it.root.find(f"{{*}}txStyles/{{*}}{name}") for it in templates]
        for paragraph in shape.iterfind("{*}txBody/{*}p"):
            if (own := paragraph.find("{*}pPr")) is None:
                paragraph.insert(0, own := built("<a:pPr/>"))
            level = f"{{*}}lvl{min(abs(integer(own.get('lvl'))), 8) + 1}pPr[@rtl]"
            levels = (it.find(level) for it in styles if it is not None)
            inherited = next((it.get("rtl") for it in levels if it is not None), None)
            if inherited in ("1", "true") and "rtl" not in own.attrib:
                own.set("rtl", "1")


def _templates(slide: Part) -> list[Part]:
    """Its layout, and then its master."""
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
        kinds = [(it, kind) for it in template.all("sp") if (kind := _placeholder(it))]
        same_type = [it for it, kind in kinds if kind[0] == wanted[0]]
        for ancestor in ([it for it, kind in kinds if kind == wanted] or same_type)[:1]:
            yield template, ancestor


def _placeholder(shape: etree._Element) -> tuple[str, str] | None:
    """Its type, as a master would call it, and its index."""
    if (found := shape.find("{*}nvSpPr/{*}nvPr/{*}ph")) is None:
        return None
    type = found.get("type", "obj")
    return "title" if type in TITLES else "body" if type in BODIES else type, found.get("idx", "0")


def _fill(shape: etree._Element) -> etree._Element | None:
    return next((it for it in shape.iterfind("{*}spPr/*") if local_name(it).endswith("Fill")), None)
