"""Repairs to Word's own markup."""

from lxml import etree

from ....toolkit.xml import attribute, integer, is_inside, local_name, remove
from .line_grid import SINGLE_SPACING
from .part import PREFIXES, Part, parse_own_xml, replace

# This id is free, because no file has this many notes.
FREE_NOTE_ID = str(2**30)


def unwrap_custom_xml(part: Part) -> None:
    """The engine skips these wrappers, along with the paragraphs, rows or cells that they hold."""
    for wrapper in part.all("customXml"):
        replace(wrapper, *(child for child in wrapper if local_name(child) != "customXmlPr"))


def drop_default_frame(part: Part) -> None:
    """Apple Pages puts a frame of no width in the default style. Word ignores it, and the engine
    does not.
    """
    for frame in part.all("framePr"):
        is_default = is_inside(frame, "docDefaults")
        if is_default or (attribute(frame, "w"), attribute(frame, "h")) == ("0", "0"):
            remove(frame)


def renumber_note_zero(part: Part) -> None:
    """Google Docs numbers its first note 0, which the engine takes for the separator."""
    for note in part.all("footnote", "endnote", "footnoteReference", "endnoteReference"):
        for name in note.attrib:
            is_real = attribute(note, "type", "normal") == "normal"
            if name.endswith("}id") and integer(note.get(name), 1) == 0 and is_real:
                note.set(name, FREE_NOTE_ID)


def single_space_charts(part: Part) -> None:
    """The engine multiplies a chart's height by its paragraph's line spacing. Word does not."""
    for chart in part.root.iterfind(".//{*}inline/{*}graphic/{*}graphicData/{*}chart"):
        paragraph = next(chart.iterancestors("{*}p"), None)
        if paragraph is None or "".join(paragraph.itertext("{*}t")).strip():
            continue
        if (properties := paragraph.find("{*}pPr")) is None:
            paragraph.insert(0, properties := parse_own_xml("<w:pPr/>"))
        if (spacing := properties.find("{*}spacing")) is None:
            properties.append(spacing := parse_own_xml("<w:spacing/>"))
        if attribute(spacing, "lineRule", "auto") == "auto":
            namespace = f"{{{etree.QName(spacing).namespace}}}"
            spacing.set(f"{namespace}lineRule", "auto")
            spacing.set(f"{namespace}line", str(SINGLE_SPACING))


def crop_pictures_to_shape(part: Part) -> None:
    """The engine does not crop a picture to its shape, or draw its border, so we make it a shape
    that is filled with the picture.
    """
    for picture in part.all("pic"):
        outline = picture.find("{*}spPr/{*}prstGeom")
        outline = picture.find("{*}spPr/{*}custGeom") if outline is None else outline
        fill, holder = picture.find("{*}blipFill"), picture.getparent()
        if outline is None or fill is None or holder is None:
            continue
        if outline.get("prst") == "rect" and picture.find("{*}spPr/{*}ln/{*}solidFill") is None:
            continue
        shape = parse_own_xml("<wps:wsp><wps:cNvSpPr/><wps:spPr/><wps:bodyPr/></wps:wsp>")
        fill.tag = f"{{{PREFIXES['a']}}}blipFill"
        others = [
            sibling
            for sibling in outline.itersiblings()
            if not local_name(sibling).endswith("Fill")
        ]
        shape[1].extend([*picture.iterfind("{*}spPr/{*}xfrm"), outline, fill, *others])
        replace(picture, shape)
        if local_name(holder) == "graphicData":
            holder.set("uri", PREFIXES["wps"])
