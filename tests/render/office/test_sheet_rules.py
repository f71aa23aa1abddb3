"""Conditional formats are worked out over their whole ranges, as Excel does."""

import io
import re

import pytest

from fixtures.texts import zipped
from tests.support.documents import parts_of
from tests.support.office import MAGENTA_HEX, RED_HEX, workbook
from tests.support.pictures import MAGENTA, RED, box_of, share_of, swatch


def sheet_of(values, rule, area=None):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.set_column(0, 0, 40)
        sheet.write_column(0, 0, values)
        look = {"format": book.add_format({"bg_color": f"#{RED_HEX}"})}
        is_scale = rule["type"] in ("data_bar", "2_color_scale")
        sheet.conditional_format(area or f"A1:A{len(values)}", rule | ({} if is_scale else look))
        book.add_worksheet("Limits").write("A1", 3)

    return workbook(fill)


def painted(values, *rows):
    criteria = f"=OR({','.join(f'ROW()={row}' for row in (0, *rows))})"
    return sheet_of(values, {"type": "formula", "criteria": criteria})


RISING = list(range(1, 1001))
NAMES = ["Pear", "Plum", "Fig", "PLUM", *map(str, range(500)), "pear"]
RULES = {
    "top": (RISING, {"type": "top", "value": 50}, []),
    "top, in view": ([5000, *RISING], {"type": "top", "value": 2}, [1]),
    "bottom share": (RISING, {"type": "bottom", "value": 1, "criteria": "%"}, range(1, 11)),
    "above average": ([9000, *RISING], {"type": "average", "criteria": "above"}, [1]),
    "duplicates": (NAMES, {"type": "duplicate"}, [1, 2, 4]),
    "unique": (["a", "b", "a"], {"type": "unique"}, [2]),
}


@pytest.mark.parametrize("name", RULES)
async def test_rule_chooses_its_cells_from_the_whole_range(renderer, name):
    values, rule, rows = RULES[name]
    thumbnail = await renderer.render(sheet_of(values, rule))
    assert bool(share_of(thumbnail, RED)) == bool(rows) and not thumbnail.incomplete
    assert thumbnail.data == (await renderer.render(painted(values, *rows))).data


@pytest.mark.parametrize("is_of_2010", [False, True])
async def test_bar_is_as_long_as_its_share_of_the_largest_value(renderer, is_of_2010):
    rule = {"type": "data_bar", "bar_color": f"#{RED_HEX}", "bar_solid": is_of_2010}

    async def length(largest):
        thumbnail = await renderer.render(sheet_of([100, *[0] * 200, largest], rule), size=1024)
        left, _, right, _ = box_of(thumbnail, RED)
        return right - left

    assert await length(400) < 0.45 * await length(100)


@pytest.mark.parametrize("criteria", ["=A1=MAX($A$1:$A$1000)-998", "=A1=$A$1000-998"])
async def test_formula_gets_the_cells_that_it_reads_past_the_page(renderer, criteria):
    thumbnail = await renderer.render(sheet_of(RISING, {"type": "formula", "criteria": criteria}))
    assert thumbnail == await renderer.render(painted(RISING, 2))


@pytest.mark.parametrize("criteria", ["=A1=MAX($A:$A)", "=A1<Limits!$A$1", "=OFFSET(A1,1,0)>0"])
async def test_formula_that_cannot_be_worked_out_paints_nothing_and_says_so(renderer, criteria):
    rule = {"type": "formula", "criteria": criteria}
    thumbnail = await renderer.render(sheet_of(range(6000), rule))
    assert thumbnail.incomplete and not share_of(thumbnail, RED)


def with_hidden_cells(criteria, rows=range(2, 3)):
    """Column B is hidden, and so are some rows, counted from 0."""

    def fill(book):
        sheet = book.add_worksheet()
        loud = book.add_format({"bg_color": f"#{MAGENTA_HEX}", "font_size": 30, "text_wrap": True})
        for row, name in enumerate(["Fig", "Plum", *["Pear"] * len(rows), "Pear", "Lime"]):
            sheet.write(row, 0, name, loud if row in rows else None)
            sheet.write(row, 1, "Secret " * 50 if name == "Plum" else None, loud)
            sheet.set_row(row, options={"hidden": row in rows})
        sheet.set_column(1, 1, options={"hidden": True})
        look = book.add_format({"bg_color": f"#{RED_HEX}"})
        rule = {"type": "formula", "criteria": criteria, "format": look}
        sheet.conditional_format(1, 0, row, 0, rule)

    return workbook(fill)


@pytest.mark.parametrize("page", [None, 1])
async def test_formula_reads_hidden_cells_which_do_not_show(renderer, page):
    async def image(criteria):
        result = await renderer.render(with_hidden_cells(criteria), page=page)
        assert share_of(result, RED) and not result.incomplete
        return result.data

    for criteria in "=COUNTIF($A$1:$A$5,A2)>1", "=A2=A1":
        assert await image(criteria) == await image("=ROW()=4")
    for criteria in '=$B2<>""', "=COUNTA($A2:$C2)=2":
        assert await image(criteria) == await image("=ROW()=2")


async def test_formula_of_a_filtered_table_needs_no_hidden_row(renderer):
    thumbnail = await renderer.render(with_hidden_cells('=A2="Lime"', rows=range(2, 6000)))
    assert share_of(thumbnail, RED) and not thumbnail.incomplete


@pytest.mark.parametrize("page", [None, 1])
async def test_picture_or_text_in_a_hidden_cell_that_a_formula_reads_does_not_show(renderer, page):
    def fill(book):
        sheet = book.add_worksheet()
        loud = book.add_format({"font_color": f"#{MAGENTA_HEX}"})
        for cell in "B1", "A2":
            sheet.embed_image(cell, "a.png", {"image_data": io.BytesIO(swatch(MAGENTA))})
        sheet.write("C1", "█" * 50, loud)
        sheet.write_column("A3", ["Figs", "Plums"])
        sheet.set_row(1, options={"hidden": True})
        sheet.set_column(1, 1, options={"hidden": True})
        sheet.set_column(2, 2, 0)
        look = book.add_format({"bg_color": f"#{RED_HEX}"})
        rule = {"type": "formula", "criteria": "=COUNTA($A$1:$C$2)", "format": look}
        sheet.conditional_format("A3", rule)

    # Some programs hide a column only by its width.
    parts = parts_of(workbook(fill))
    name = "xl/worksheets/sheet1.xml"
    parts[name] = re.sub(rb'(<col min="3"[^>]*) hidden="1"', rb"\1", parts[name])
    result = await renderer.render(zipped(parts), page=page, size=512)
    assert share_of(result, RED) and not share_of(result, MAGENTA)
