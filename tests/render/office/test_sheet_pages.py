"""A workbook's pages show all that is visible in it. Each thing is known by its own colour."""

import io
import random
import re

import pytest

from fixtures.legacy import converted
from fixtures.texts import zipped
from tests.support.documents import parts_of
from tests.support.office import filled, workbook
from tests.support.paged import as_hex, read_through
from tests.support.pictures import BLUE, GREEN, MAGENTA, RED, opened, swatch

WORDS = re.findall(r"\w+", "pears plums quinces along the north wall were weighed at the gate")


def ending_in(book, colour, text):
    """The pieces of a text whose last letters are solid and of this colour."""
    return [text + " ", book.add_format({"font_color": f"#{as_hex(colour)}"}), "██"]


def picture(sheet, row, column, colour, size, **options):
    sheet.insert_image(
        row, column, "a.png", {"image_data": io.BytesIO(swatch(colour, size))} | options
    )


def generated_sheet(seed):
    """Return it, and the colours of its cells, of the ends of its texts and of its pictures."""
    chance, cells, pictures = random.Random(seed), [], {}
    colours = iter(
        chance.sample([(r, g, 7) for r in range(0, 250, 5) for g in range(0, 250, 5)], 300)
    )

    def fill(book):
        sheet = book.add_worksheet()
        height, width = chance.choice([20, 90, 400]), chance.choice([4, 30, 70])
        hidden_rows = set(chance.sample(range(height), height // 6))
        hidden_columns = set(chance.sample(range(width), width // 4))
        for row in range(height):
            size = chance.choice([None, None, 15, 60])
            sheet.set_row(row, size, options={"hidden": row in hidden_rows})
        for column in range(width):
            size = chance.choice([3, 9, 9, 30, 120])
            sheet.set_column(column, column, size, options={"hidden": column in hidden_columns})
        sheet.freeze_panes(chance.randrange(3), chance.randrange(2))
        places = chance.sample([(r, c) for r in range(height) for c in range(width)], 40)
        for row, column in places:
            is_hidden = row in hidden_rows or column in hidden_columns
            colour = MAGENTA if is_hidden else next(colours)
            cells.extend([colour] * (not is_hidden))
            if chance.random() < 0.5:
                sheet.write(row, column, chance.choice([1, "a"]), filled(book, colour))
            else:
                text = " ".join(chance.choices(WORDS, k=chance.choice([1, 8, 150])))
                style = book.add_format({"text_wrap": chance.random() < 0.5})
                sheet.write_rich_string(row, column, *ending_in(book, colour, text), style)
        for index in range(3):  # They lie under the cells, so that they cover none.
            pictures[colour := next(colours)] = size = (
                chance.randrange(50, 500),
                chance.randrange(50, 500),
            )
            picture(
                sheet,
                height + 1 + 30 * index,
                chance.randrange(width),
                colour,
                size,
                object_position=2,
            )

    return workbook(fill), cells, pictures


@pytest.mark.parametrize("seed", range(6))
async def test_every_visible_cell_text_and_picture_is_on_some_page(renderer, seed):
    content, cells, pictures = generated_sheet(seed)
    read = await read_through(renderer, content)
    assert not read.is_incomplete and not any(page.incomplete for page in read.pages)
    assert [colour for colour in cells if not read.shows(colour)] == []
    assert not read.shows(MAGENTA)
    for colour, (width, height) in pictures.items():
        shown = read.pages[(areas := read.areas_of(colour)).index(max(areas))]
        exact = opened(shown.data).convert("RGB").get_flattened_data()
        columns = {at % shown.width for at, pixel in enumerate(exact) if pixel == colour}
        assert max(areas) / len(columns) ** 2 == pytest.approx(height / width, rel=0.15)
    for number in range(len(read.pages)):
        assert any(read.areas_of(colour)[number] for colour in [*cells, *pictures])


def long_table(book, rows=150, columns=3, name="Weights"):
    sheet = book.add_worksheet(name)
    sheet.write_row(0, 0, ["Tree"] * columns, filled(book, BLUE))
    for row in range(1, rows):
        sheet.write_row(row, 0, [row] * columns)
    sheet.write(rows, columns - 1, "Total", filled(book, RED))
    return sheet


async def test_outline_names_the_sheets_and_each_page_repeats_the_header(renderer):
    def fill(book):
        long_table(book)
        book.add_worksheet("Secret").hide()
        book.add_worksheet("<b>Q&A\u202e").write(0, 0, "Why", filled(book, GREEN))

    read = await read_through(renderer, workbook(fill))
    assert read.outline == [{"title": "Weights", "page": 1}, {"title": "<b>Q&A", "page": 5}]
    assert [bool(area) for area in read.areas_of(BLUE)] == [True] * 4 + [False]
    assert read.areas_of(RED)[3] and read.areas_of(GREEN)[4]


async def test_pages_go_down_and_then_across(renderer):
    def fill(book):
        sheet = long_table(book, 100, 30)
        sheet.write(100, 0, "End", filled(book, GREEN))

    read = await read_through(renderer, workbook(fill))
    assert [bool(area) for area in read.areas_of(GREEN)] == [False, True, False, False]
    assert [bool(area) for area in read.areas_of(RED)] == [False, False, False, True]


async def test_dashboard_is_one_page(renderer):
    def fill(book):
        sheet = long_table(book, 30)
        for row, column in (1, 5), (1, 17), (25, 5), (25, 17):
            picture(sheet, row, column, GREEN, (600, 400))

    assert len((await read_through(renderer, workbook(fill))).pages) == 1


async def test_cell_in_the_far_corner_makes_no_blank_pages(renderer):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write("A1", "a", filled(book, GREEN))
        sheet.write("XFD1048576", "z", filled(book, RED))

    read = await read_through(renderer, workbook(fill))
    assert len(read.pages) == 2 and read.areas_of(GREEN)[0] and read.areas_of(RED)[1]


@pytest.mark.parametrize(
    "text",
    [" ".join(WORDS * 450), "x" * 900, "line\n" * 200],
    ids=["longer than a page", "one word", "many lines"],
)
async def test_text_of_any_length_can_be_read_to_its_end(renderer, text):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.set_row(0, 15)
        sheet.write_rich_string(
            0, 0, *ending_in(book, RED, text), book.add_format({"text_wrap": True})
        )
        sheet.write(0, 1, "beside")

    assert max((await read_through(renderer, workbook(fill))).areas_of(RED)) > 60


async def test_text_in_a_merge_that_is_longer_than_a_page(renderer):
    def fill(book):
        sheet, wrapped = (
            long_table(book, 200),
            book.add_format({"text_wrap": True, "valign": "vcenter"}),
        )
        sheet.merge_range(40, 4, 160, 6, "", wrapped)
        sheet.write_rich_string(40, 4, *ending_in(book, GREEN, " ".join(WORDS * 9)), wrapped)

    assert (await read_through(renderer, workbook(fill))).shows(GREEN)


async def test_number_too_wide_for_its_column_is_shown(renderer):
    def with_value(value):
        def fill(book):
            (sheet := book.add_worksheet()).set_column(0, 0, 4)
            sheet.write(0, 0, value, book.add_format({"num_format": "#,##0.00"}))

        return read_through(renderer, workbook(fill))

    assert (await with_value(1234567)).pages != (await with_value(7654321)).pages


async def test_rule_on_a_late_page_reads_the_cells_that_it_needs(renderer):
    def fill(book):
        sheet = long_table(book)
        sheet.write("E1", 140)
        for column, rule, colour in [
            ("A", {"type": "formula", "criteria": "=AND(A1=$E$1,A3=$E$1+2)"}, GREEN),
            ("B", {"type": "bottom", "value": 3}, MAGENTA),
        ]:
            style = {"format": filled(book, colour)}
            sheet.conditional_format(f"{column}2:{column}150", rule | style)

    read = await read_through(renderer, workbook(fill))
    assert [bool(area) for area in read.areas_of(GREEN)] == [False, False, True, False]
    assert [bool(area) for area in read.areas_of(MAGENTA)] == [True, False, False, False]
    assert not any(page.incomplete for page in read.pages)


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: re.sub(rb' r="[A-Z]*\d+"', b"", xml),
        lambda xml: re.sub(rb'<c (r="\w+")([^>/]*)', rb"<c\2 \1", xml).replace(b'"', b"'"),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"\n<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
    ],
    ids=["no addresses", "another order and quotes", "prefixes and line breaks"],
)
async def test_any_spelling_of_the_xml_gives_the_same_pages(renderer, respell):
    def fill(book):
        sheet = long_table(book, 70)
        sheet.write_row(70, 0, [1, 2])

    parts = parts_of(plain := workbook(fill))
    name = "xl/worksheets/sheet1.xml"
    parts[name] = respell(parts[name]).replace(b"\n</x:v>", b"</x:v>")
    assert await read_through(renderer, zipped(parts)) == await read_through(renderer, plain)


async def test_merged_cell_shows_unless_all_of_it_is_hidden(renderer):
    def fill(book):
        sheet = book.add_worksheet()
        for area, text in {"A1:C1": "Title", "D2:D3": "Label", "B2:C2": "Secret"}.items():
            sheet.merge_range(area, text)
        sheet.write("B4", "Figs")
        sheet.set_column(0, 0, options={"hidden": True})
        sheet.set_row(1, options={"hidden": True})

    async with renderer.open(workbook(fill)) as document:
        text = " ".join(line["text"] for line in (await document.text(1))["lines"])
    assert re.findall("Title|Label|Secret|Figs", text) == ["Title", "Label", "Figs"]


async def test_row_with_no_saved_height_grows_for_turned_text(renderer):
    def fill(book):
        book.add_worksheet().write("B2", "Weighed", book.add_format({"rotation": 90}))

    async with renderer.open(workbook(fill)) as document:
        assert "Weighed" in [line["text"] for line in (await document.text(1))["lines"]]


async def test_only_the_page_with_a_button_is_incomplete(renderer):
    def fill(book):
        sheet = long_table(book)
        sheet.write_comment("A2", "A note is no control")
        sheet.insert_button("B120", {"caption": "Send"})

    read = await read_through(renderer, workbook(fill))
    assert [page.incomplete for page in read.pages] == [False, False, True, False]


async def test_button_past_the_last_page_makes_the_workbook_incomplete(renderer):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write("A1", "Pears")
        sheet.insert_button("B120", {"caption": "Send"})

    assert (await read_through(renderer, workbook(fill))).is_incomplete


@pytest.mark.parametrize("area", ["A200:C200", "B199:B200"])
@pytest.mark.parametrize("text", ["Footnote", ""])
async def test_merged_cell_with_a_hidden_start_gets_a_page_unless_blank(renderer, area, text):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write("B1", "Figs")
        sheet.merge_range(area, text)
        sheet.set_column(0, 0, options={"hidden": True})
        sheet.set_row(198, options={"hidden": True})

    async with renderer.open(workbook(fill)) as document:
        count = await document.count()
        last = " ".join(line["text"] for line in (await document.text(count))["lines"])
    assert (count, "Footnote" in last) == ((2, True) if text else (1, False))


async def test_long_sheet_is_incomplete_and_hides_no_other(renderer):
    def fill(book):
        book.add_worksheet("Data").write_column(0, 0, range(70_000))
        book.add_worksheet("Summary").write(0, 0, "Total", filled(book, RED))

    async with renderer.open(workbook(fill)) as document:
        assert await document.count() == 1000 and await document.is_incomplete()
        assert (await document.outline())[1] == {"title": "Summary", "page": 1000}
        marks = [(await document.page(number, 256)).incomplete for number in (998, 999, 1000)]
        assert marks == [False, True, False]


@pytest.mark.parametrize(("kind", "rows"), [("xls", 150), ("ods", 6000)])
async def test_converted_workbook_reaches_its_last_row(with_libreoffice, kind, rows):
    content = converted(workbook(lambda book: long_table(book, rows)), "xlsx", kind)
    async with with_libreoffice.open(content) as document:
        last = await document.page(await document.count(), 1024, "png")
        assert not await document.is_incomplete() and last.engine == "libreoffice"
        assert RED in {colour for _, colour in opened(last.data).getcolors(2**20)}


async def test_formula_with_no_saved_value_is_calculated_on_a_late_page(with_libreoffice):
    def with_total(write):
        def fill(book):
            write(long_table(book))

        return read_through(with_libreoffice, workbook(fill))

    calculated = await with_total(lambda sheet: sheet.write_formula(151, 0, "=SUM(A2:A4)"))
    assert calculated.pages == (await with_total(lambda sheet: sheet.write(151, 0, 6))).pages
