"""Workarounds, in order, for what the browser engine would draw wrongly.

Each row names the kinds of part that a repair is for, and a pattern that a part must contain to
need it. Each function's docstring gives its reason.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ....toolkit.xml import parse_xml, serialise
from ..package import Package, Relationship
from . import (
    fills,
    imported,
    line_grid,
    redrawn,
    sheets,
    slide_fills,
    slide_text,
    slides,
    vml,
    word,
)
from .part import Part


class Repair(NamedTuple):
    kinds: set[str]
    marker: bytes
    apply: Callable[[Part], None]


STORIES = {"officeDocument", "header", "footer", "footnotes", "endnotes"}
SLIDES = {"slide", "slideLayout", "slideMaster"}
SHEET_DRAWINGS = {"drawing"}
# In UTF-8, these bytes start kana, Chinese characters and Hangul.
EAST_ASIAN_LETTER = rb"[\xe3-\xe9\xeb-\xed]"

REPAIRS = [
    Repair(STORIES, rb"customXml", word.unwrap_custom_xml),
    Repair({"styles"}, rb"framePr", word.drop_default_frame),
    Repair(STORIES, rb"""(foot|end)note\w*\s[^>]*id=["']0""", word.renumber_note_zero),
    Repair({"officeDocument"}, EAST_ASIAN_LETTER, line_grid.snap_spaced_lines),
    Repair({"officeDocument"}, rb"""docGrid[^>]*type=""", line_grid.loosen_line_grid),
    Repair({"officeDocument"}, EAST_ASIAN_LETTER, line_grid.lower_empty_paragraphs),
    Repair(STORIES, rb"[:<]chart\s", word.single_space_charts),
    Repair(STORIES, rb"imagedata", vml.drop_empty_pictures),
    Repair(STORIES, rb"coordsize", vml.give_lines_an_area),
    Repair(STORIES, rb"[:<](group|image)\b", vml.show_pictures_in_groups),
    Repair({"header", "footer"}, rb"framePr", vml.float_header_frames),
    Repair(STORIES, rb"altChunk", imported.draw_imported_files),
    Repair(STORIES | SHEET_DRAWINGS, rb"relIds", redrawn.draw_smart_art),
    Repair(STORIES, rb"""custGeom|prst=["'](?!rect["'])|:ln\b""", word.crop_pictures_to_shape),
    Repair(SHEET_DRAWINGS, rb"blipFill", redrawn.draw_shaped_pictures),
    Repair({"worksheet"}, rb"\bvm=|DISPIMG", sheets.float_pictures_in_cells),
    Repair(SLIDES, rb"oleObj", slides.show_object_previews),
    Repair(SLIDES, rb"relIds", slides.note_smart_art_without_shapes),
    Repair({"slide"}, rb"[:<]ph\b", slides.inherit_picture_fills),
    Repair({"slide"}, rb"[:<]txBody", slide_text.inherit_direction),
    Repair(SLIDES, rb"[:<]txBody", slide_text.shrink_small_capitals),
    Repair(SLIDES, rb"spAutoFit", slide_text.keep_saved_box_size),
    Repair(SLIDES, rb"hlinkClick", slide_text.colour_links),
    Repair(SLIDES, rb"useBgFill", slide_fills.fill_with_background),
    Repair(SLIDES, rb"fillOverlay", slide_fills.blend_overlays),
    Repair(SLIDES | STORIES, rb"grpFill", fills.inherit_group_pictures),
    Repair(STORIES | {"chart"}, rb"[:<]tile\b", fills.stretch_textures),
    Repair(STORIES | SLIDES | SHEET_DRAWINGS, rb"blip|imagedata", fills.note_missing_pictures),
]
# The engine ignores text after an XML comment, and reads no CDATA. Parsing and writing the part
# removes both.
NEEDS_TIDYING = re.compile(rb"<!(--|\[CDATA\[)")


def repair(package: Package, link: Relationship, data: bytes) -> bytes:
    due = [row for row in REPAIRS if link.kind in row.kinds and re.search(row.marker, data)]
    if not due and not NEEDS_TIDYING.search(data):
        return data
    part = Part(package, link.target, parse_xml(data))
    for row in due:
        row.apply(part)
    return serialise(part.root)
