"""Everything that we do because the Office engine would render a case wrongly, or slowly.

A test renders each row's case without its workaround, and fails once the engine gets that right.
"""

from collections.abc import Callable
from typing import NamedTuple

from . import figures, fills, imported, sheets, slide_fills, slide_text, slides, vml, word
from .part import Part

ENGINE_VERSION = "0.92.0"
"""The version of @silurus/ooxml that needs all of these."""


class Rewrite(NamedTuple):
    """A change to each part of these kinds that matches the marker."""

    kinds: set[str]
    marker: bytes
    apply: Callable[[Part], None]


STORIES = {"officeDocument", "header", "footer", "footnotes", "endnotes"}
SLIDES = {"slide", "slideLayout", "slideMaster"}
SHEETS = {"drawing"}
ANY_TEXT = STORIES | SLIDES | SHEETS | {"worksheet", "sharedStrings", "chart", "diagramDrawing"}

# They are applied in this order. Each function's docstring gives the case that needs it.
REWRITES = {
    "XML comments": Rewrite(ANY_TEXT, rb"<!--", word.drop_comments),
    "custom XML": Rewrite(STORIES, rb"customXml", word.unwrap_custom_xml),
    "embedded direction": Rewrite(STORIES, rb"[:<](dir|bdo)\b", word.unwrap_directions),
    "split floating tables": Rewrite(STORIES, rb"tblpPr", word.anchor_split_tables),
    "break in a row": Rewrite({"officeDocument"}, rb"pageBreakBefore", word.break_before_rows),
    "insertion in an equation": Rewrite(STORIES, rb":oMath", word.unwrap_insertions),
    "calculated fields": Rewrite({"header", "footer"}, rb"(?i)PAGE", word.blank_calculated_fields),
    "chart spacing": Rewrite(STORIES, rb"[:<]chart\s", word.single_space_charts),
    "empty VML pictures": Rewrite(STORIES, rb"imagedata", vml.drop_empty_pictures),
    "VML lines": Rewrite(STORIES, rb"coordsize", vml.give_lines_an_area),
    "VML groups": Rewrite(STORIES, rb"[:<](group|image)\b", vml.show_pictures_in_groups),
    "imported files": Rewrite(STORIES, rb"altChunk", imported.render_imported_files),
    "SmartArt": Rewrite(STORIES | SHEETS, rb"relIds", figures.render_smart_art),
    "shaped pictures": Rewrite(SHEETS, rb"blipFill", figures.render_shaped_pictures),
    "pictures in cells": Rewrite({"worksheet"}, rb"\bvm=|DISPIMG", sheets.float_pictures_in_cells),
    "object previews": Rewrite(SLIDES, rb"oleObj", slides.show_object_previews),
    "SmartArt of 2007": Rewrite(SLIDES, rb"relIds", slides.note_smart_art_without_shapes),
    "inherited pictures": Rewrite({"slide"}, rb"[:<]ph\b", slides.inherit_picture_fills),
    "controls": Rewrite(SLIDES, rb"[:<]controls", slides.show_controls),
    "slide numbers": Rewrite(SLIDES, rb"slidenum", slide_text.number_slides),
    "SmartArt text": Rewrite({"diagramDrawing"}, rb"txXfrm", slide_text.place_smart_art_text),
    "small capitals": Rewrite(SLIDES, rb"[:<]txBody", slide_text.shrink_small_capitals),
    "link colour": Rewrite(SLIDES, rb"hlinkClick", slide_text.colour_links),
    "background fill": Rewrite(SLIDES, rb"useBgFill", slide_fills.fill_with_background),
    "fill overlay": Rewrite(SLIDES, rb"fillOverlay", slide_fills.blend_overlays),
    "group pictures": Rewrite(SLIDES | STORIES, rb"grpFill", fills.inherit_group_pictures),
    "textures": Rewrite(STORIES | {"chart"}, rb"[:<]tile\b", fills.stretch_textures),
    "missing pictures": Rewrite(
        STORIES | SLIDES | SHEETS, rb"blip|imagedata", fills.note_missing_pictures
    ),
}

# The code for these asks `file.workarounds.use`, under the same name.
OTHERS = {
    "floating table": "One that runs over the foot of page 1 is moved to the next page.",
    "large table": "A sheet whose tables have over 250,000 cells is refused.",
    "workbook without styles": "It is refused.",
    "turned photo": "The browser applies a photo's EXIF orientation, which Office ignores.",
    "bitmap in a WMF": "It is left out.",
    "metafile records": "Those that the engine does not know are left out.",
    # This one patches the canvas.
    "slide without paper": "A figure that is rendered alone gets a white background.",
}

# These change no pixel, so no image can show that they have expired.
SPEED_UPS = {
    "local worker": "Each document starts a Worker. local-worker.js replaces that class.",
    "plain lower case": "Each call parses a locale. The build fails once it finds no such call.",
    "unrounded widths": "Each size of a font is tested for hinting. The build fails likewise.",
}
