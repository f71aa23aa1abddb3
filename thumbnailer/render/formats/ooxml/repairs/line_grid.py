"""Repairs to the height of lines in East Asian documents, most of which have a line grid."""

import math
from copy import deepcopy

from lxml import etree

from ....toolkit.xml import attribute, integer, is_on, local_name
from .part import PREFIXES, Part, parse_own_xml

GRID_SLACK_TWIPS = 0.01
MARKS = {"pPr", "bookmarkStart", "bookmarkEnd", "proofErr"}
SETS_HEIGHT = {"rStyle", "rFonts", "b", "sz"}
SINGLE_SPACING = 240
# Word's East Asian fonts make lines this many twips tall for each half point of their size.
LINE_TWIPS = 12.97
MAX_STYLE_DEPTH = 16


def snap_spaced_lines(part: Part) -> None:
    """On a grid, Word gives text with 1.5 spacing either 1.5 lines or the whole lines that it
    needs, whichever is more. The engine counts whole lines only for single spacing.
    """
    package, grid = part.package, part.root.find(".//{*}sectPr/{*}docGrid")
    if grid is None or attribute(grid, "type", "default") == "default":
        return
    if (pitch := integer(attribute(grid, "linePitch"))) <= 0:
        return
    styles = {
        attribute(style, "styleId"): style
        for name in package.related(package.main, "styles")
        for style in package.xml(name).iterfind("{*}style")
    }
    are_cells_on_grid = any(
        is_on(package.xml(name).find("{*}compat/{*}adjustLineHeightInTable"))
        for name in package.related(package.main, "settings")
    )
    for spacing in part.root.findall(".//{*}p/{*}pPr/{*}spacing"):
        _, paragraph, *outer = spacing.iterancestors()
        if not are_cells_on_grid and any(local_name(each) == "tc" for each in outer):
            continue
        sizes = [
            integer(attribute(size, "val")) for size in paragraph.iterfind("{*}r/{*}rPr/{*}sz")
        ]
        lines = math.ceil(max(sizes, default=0) * LINE_TWIPS / pitch)
        is_multiple = attribute(spacing, "lineRule", "auto") == "auto"
        is_less = SINGLE_SPACING < integer(attribute(spacing, "line")) < SINGLE_SPACING * lines
        if is_multiple and is_less and _is_on_grid(paragraph, styles):
            spacing.set(f"{{{etree.QName(spacing).namespace}}}line", str(SINGLE_SPACING))


def _is_on_grid(paragraph: etree._Element, styles: dict[str, etree._Element]) -> bool:
    holder: etree._Element | None = paragraph
    default = next((style for style in styles.values() if _is_default(style)), None)
    for _ in range(MAX_STYLE_DEPTH):
        if holder is None:
            break
        if (switch := holder.find("{*}pPr/{*}snapToGrid")) is not None:
            return is_on(switch)
        parent = holder.find("{*}pPr/{*}pStyle" if holder is paragraph else "{*}basedOn")
        if parent is None:
            holder = default if holder is paragraph else None
        else:
            holder = styles.get(attribute(parent, "val"))
    return True


def _is_default(style: etree._Element) -> bool:
    return attribute(style, "type") == "paragraph" and attribute(style, "default") in ("1", "true")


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
