"""Conditional formats are worked out over their whole ranges, as Excel does."""

import pytest

from tests.support.office import RED_HEX, workbook
from tests.support.pictures import RED, box_of, share_of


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


@pytest.mark.parametrize("criteria", ["=A1=MAX($A:$A)", "=A1<Limits!$A$1"])
async def test_formula_that_reads_too_far_paints_nothing_and_says_so(renderer, criteria):
    rule = {"type": "formula", "criteria": criteria}
    thumbnail = await renderer.render(sheet_of(range(6000), rule))
    assert thumbnail.incomplete and not share_of(thumbnail, RED)
