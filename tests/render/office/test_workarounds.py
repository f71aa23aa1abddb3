"""Each workaround has a test that fails without it. Once that passes, delete the workaround."""

import json
from dataclasses import replace
from functools import partial

import pytest

from tests.render import test_thumbnails
from tests.support.documents import parts_of
from tests.support.processes import ROOT, thumbnailer
from thumbnailer.render import RenderError
from thumbnailer.render.formats.office.workarounds.table import ENGINE_VERSION, OTHERS, REWRITES

from . import test_large_tables as tables
from . import test_office_looks as looks
from . import test_slide_looks as slides
from . import test_word_layout as word
from . import test_word_pages as pages


def shown(case):
    return partial(looks.test_what_should_show_does_and_nothing_else, case=case)


NEEDED_BY = {
    "XML comments": shown("comment in a header's text"),
    "split floating tables": word.test_a_floating_table_is_split_where_word_marked_a_break_in_it,
    "custom XML": shown("customXml block"),
    "embedded direction": shown("embedded direction"),
    "break in a row": partial(
        pages.test_break_before_a_rows_first_paragraph_starts_a_page, rows_before=2
    ),
    "insertion in an equation": looks.test_what_was_inserted_into_an_equation_shows,
    "calculated fields": partial(
        pages.test_field_that_is_calculated_for_each_page_is_blank_and_says_so,
        instruction=["SECTIONPAGES"],
    ),
    "controls": shown("control on a slide"),
    "slide numbers": slides.test_slide_shows_its_own_number,
    "SmartArt text": looks.test_smart_art_text_is_upright_in_a_turned_shape,
    "chart spacing": partial(
        word.test_line_spacing_does_not_stretch_a_chart, properties=word.DOUBLE_SPACING
    ),
    "empty VML pictures": partial(word.test_lines_as_wps_writes_them_show, **word.LEVEL_LINE),
    "VML lines": partial(word.test_lines_as_wps_writes_them_show, **word.LEVEL_LINE),
    "VML groups": shown("v:image in a header"),
    "imported files": shown("imported HTML"),
    "SmartArt": shown("SmartArt in Word"),
    "shaped pictures": shown("sheet shape's picture"),
    "pictures in cells": shown("picture in a WPS cell"),
    "object previews": shown("object on a 2007 slide"),
    "SmartArt of 2007": looks.test_smart_art_with_no_saved_shapes_is_incomplete,
    "inherited pictures": shown("master placeholder's picture"),
    "small capitals": slides.test_small_capitals_are_smaller_than_capitals,
    "link colour": partial(
        slides.test_a_link_has_the_themes_colour_unless_it_asks_for_its_own,
        extension="",
        wanted=(0, 0, 255),
    ),
    "background fill": partial(
        slides.test_a_shape_shows_the_part_of_the_background_that_it_covers, turn=""
    ),
    "fill overlay": partial(
        slides.test_an_overlay_is_blended_with_the_fill, blend="mult", wanted=(0, 255, 0)
    ),
    "group pictures": shown("group's picture"),
    "textures": shown("chart's texture"),
    "missing pictures": test_thumbnails.test_picture_whose_part_is_gone_is_a_loss,
    "floating table": partial(
        word.test_a_floating_table_that_overruns_the_page_starts_on_it, anchor="page"
    ),
    "large table": tables.test_a_long_table_looks_like_a_short_one,
    "workbook without styles": test_thumbnails.test_workbook_without_styles,
    "turned photo": partial(
        looks.test_office_ignores_a_photos_turn, size=(200, 200), format="JPEG"
    ),
    "bitmap in a WMF": shown("bitmap in a WMF"),
    "metafile records": looks.test_metafile_with_records_that_the_engine_skips,
    "slide without paper": looks.test_figure_that_is_rendered_alone_has_no_white_ground,
}
USE_LIBREOFFICE = {"floating table", "metafile records"}


@pytest.mark.parametrize("name", REWRITES | OTHERS)
async def test_workaround_is_still_needed(renderer, with_libreoffice, monkeypatch, tmp_path, name):
    """The files that it keeps show the engine's fault, and can be sent to its authors."""
    renderer = with_libreoffice if name in USE_LIBREOFFICE else renderer
    options = replace(renderer.options, without_workarounds=(name,), keep_inputs_in=str(tmp_path))
    monkeypatch.setattr(renderer.engines, "options", options)
    with pytest.raises((AssertionError, RenderError)):
        await NEEDED_BY[name](renderer)


def test_table_is_for_the_engine_that_is_installed():
    dependencies = json.loads((ROOT / "package.json").read_text())["dependencies"]
    assert dependencies["@silurus/ooxml"] == ENGINE_VERSION


def test_command_lists_the_workarounds_and_keeps_what_the_engine_was_given(tmp_path):
    (tmp_path / "a.docx").write_bytes(looks.CASES["customXml block"]())
    run = thumbnailer("render", "-v", "--keep", "kept", "a.docx", cwd=tmp_path)
    assert "a.docx: workarounds: custom XML\n" in run.stderr
    [kept] = (tmp_path / "kept").glob("chromium-*.docx")
    body = parts_of(kept.read_bytes())["word/document.xml"].decode()
    assert "█" in body and "customXml" not in body
