"""Repairs to Word's own markup."""

from copy import deepcopy

from lxml import etree

from ....toolkit.xml import attribute, integer, local_name, remove
from .part import PREFIXES, Part, parse_own_xml, replace

# This id is free, because no file has this many notes.
FREE_NOTE_ID = str(2**30)
GRID_SLACK_TWIPS = 0.01
MARKS = {"pPr", "bookmarkStart", "bookmarkEnd", "proofErr"}
SETS_HEIGHT = {"rStyle", "rFonts", "b", "sz"}


def unwrap_custom_xml(part: Part) -> None:
    """The engine skips these wrappers, along with the paragraphs, rows or cells that they hold."""
    for wrapper in part.all("customXml"):
        replace(wrapper, *(child for child in wrapper if local_name(child) != "customXmlPr"))


def drop_default_frame(part: Part) -> None:
    """Apple Pages puts a frame of no width in the default style. Word ignores it, and the engine
    does not.
    """
    for frame in part.all("framePr"):
        is_default = any(True for _ in frame.iterancestors("{*}docDefaults"))
        if is_default or (attribute(frame, "w"), attribute(frame, "h")) == ("0", "0"):
            remove(frame)


def renumber_note_zero(part: Part) -> None:
    """Google Docs numbers its first note 0, which the engine takes for the separator."""
    for note in part.all("footnote", "endnote", "footnoteReference", "endnoteReference"):
        for name in note.attrib:
            is_real = attribute(note, "type", "normal") == "normal"
            if name.endswith("}id") and integer(note.get(name), 1) == 0 and is_real:
                note.set(name, FREE_NOTE_ID)


def crop_pictures_to_shape(part: Part) -> None:
    """The engine does not crop a picture to its shape, so we make it a shape that is filled with
    the picture.
    """
    for picture in part.all("pic"):
        outline = picture.find("{*}spPr/{*}prstGeom")
        outline = picture.find("{*}spPr/{*}custGeom") if outline is None else outline
        fill, holder = picture.find("{*}blipFill"), picture.getparent()
        if outline is None or outline.get("prst") == "rect" or fill is None or holder is None:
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


def loosen_line_grid(part: Part) -> None:
    """Text that exactly fills a line of the grid, as 12-point Chinese does on Word's usual grid,
    takes two lines through a rounding error in the engine.
    """
    for grid in part.all("docGrid"):
        for name, pitch in grid.items():
            if name.endswith("}linePitch") and integer(pitch) > 0:
                grid.set(name, str(integer(pitch) + GRID_SLACK_TWIPS))


def lower_empty_paragraphs(part: Part) -> None:
    """In a document with East Asian text, the engine makes every empty paragraph as tall as a line
    of that text. Word uses the Latin font unless the paragraph asks otherwise, and so we give each
    an invisible Latin letter. Title pages are spaced with dozens of them.
    """
    for paragraph in part.all("p"):
        is_empty = all(local_name(child) in MARKS for child in paragraph)
        if not is_empty or paragraph.tag != f"{{{PREFIXES['w']}}}p":
            continue
        look = paragraph.findall("{*}pPr/{*}rPr/*")
        is_east_asian = any(attribute(each, "hint") == "eastAsia" for each in look)
        if is_east_asian or paragraph.find("{*}pPr/{*}sectPr") is not None or _is_unseen(look):
            continue
        run = parse_own_xml("<w:r><w:rPr/><w:t>&#xA0;</w:t></w:r>")
        run[0].extend(deepcopy(each) for each in look if local_name(each) in SETS_HEIGHT)
        run[0].append(parse_own_xml('<w:u w:val="none"/>'))
        paragraph.append(run)


def _is_unseen(look: list[etree._Element]) -> bool:
    return any(local_name(each) in ("vanish", "del", "moveFrom") for each in look)
