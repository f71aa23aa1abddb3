"""A Word document's pages are those of one whole layout, whatever was asked for before."""

import pytest

from fixtures.documents import PROSE
from tests.support import office, paged
from tests.support.documents import edited
from tests.support.paged import COLOURS, PAGE_BREAK, colours_in, every_page, outcome, word_page
from tests.support.pictures import BLUE, GREEN, RED
from thumbnailer.render import BlockingRenderer, ErrorCode, Renderer, RenderError
from thumbnailer.render.engines.libreoffice.converter import Converter
from thumbnailer.render.formats.office.word import TOO_LONG
from thumbnailer.render.formats.office.word.cutting import SHORT

NUMBERED = '<w:pPr><w:pStyle w:val="ListNumber"/></w:pPr>'
# The browser cannot read this import, and LibreOffice passes over it.
UNREADABLE = {"c": ("aFChunk", "c.bin", b"\0\1\2\3" * 99)}
IMPORT = '<w:altChunk r:id="c"/>'
LOST_PICTURES = {
    "gone": (office.word_picture(), {}),
    "linked": (office.word_picture().replace("r:embed", "r:link"), {}),
    "damaged": (office.word_picture(), {"i": ("image", "media/i.png", b"\x89PNG\r\n damaged")}),
}
# A stand-in for the engine's script, which fails on documents of more than so many paragraphs.
FAILING_WHEN_LONG = """
import * as real from "/assets/real.js";
export const { load } = real;
export const open = (bytes, task) => (task.marks > %d ? undefined.fails : real.open(bytes, task));
"""


def text(words, properties=""):
    return f"<w:p>{properties}<w:r><w:t>{words}</w:t></w:r></w:p>"


def field(name, saved):
    return f'<w:p><w:fldSimple w:instr="{name}"><w:r><w:t>{saved}</w:t></w:r></w:fldSimple></w:p>'


def numbered_pages(count):
    return PAGE_BREAK.join(text(f"{number} {PROSE}", NUMBERED) for number in range(count))


async def test_early_pages_need_no_count_and_are_as_in_the_whole(renderer):
    body = "".join(text(f"{number} {PROSE * 2}", NUMBERED) for number in range(90))
    async with renderer.open(office.with_header(field("PAGE", 1), {}, body)) as document:
        early = [await document.page(number, 512) for number in (1, 2)]
        assert [page.pages for page in early] == [None, None]
        count = await document.count()
        assert count > 8 and (await document.page(count)).pages == count
        assert [(await document.page(n, 512)).data for n in (1, 2)] == [p.data for p in early]


@pytest.mark.parametrize("number", [1, 3])
async def test_fields_show_the_true_page_and_total(renderer, number):
    body = numbered_pages(12)
    fields = office.with_header(field("PAGE", 7) + field("NUMPAGES", 99), {}, body)
    plain = office.with_header(text(number) + text(12), {}, body)
    first, second = [await renderer.render(each, page=number, size=512) for each in (fields, plain)]
    assert first.data == second.data


async def test_total_in_the_body_is_true_in_the_thumbnail(renderer):
    rest = PAGE_BREAK + numbered_pages(11)
    counted, plain = (office.word(first + rest) for first in (field("NUMPAGES", 1), text(12)))
    assert (await renderer.render(counted)).data == (await renderer.render(plain)).data


async def test_total_that_would_take_long_to_count_is_blank_only_in_the_thumbnail(renderer):
    rest = PAGE_BREAK + text(PROSE) * (2 * SHORT // len(PROSE))
    counted = office.word(text(PROSE) + field("NUMPAGES", 1) + rest)
    blank = office.word(text(PROSE) + text("") + rest)
    thumbnail = await renderer.render(counted)
    assert thumbnail.incomplete and thumbnail.data == (await renderer.render(blank)).data
    page = await renderer.render(counted, page=1)
    assert not page.incomplete
    plain = office.word(text(PROSE) + text(page.pages) + rest)
    assert page.data == (await renderer.render(plain, page=1)).data


@pytest.mark.parametrize("start", ["", IMPORT], ids=["chromium", "libreoffice"])
async def test_date_is_the_saved_one_in_both_engines(with_libreoffice, start):
    dated, plain = [
        await with_libreoffice.render(office.word(start + date, UNREADABLE), size=512)
        for date in (field("DATE", "4 March 2019"), text("4 March 2019"))
    ]
    assert dated.data == plain.data and dated.engine == ("libreoffice" if start else "chromium")


def complex_field(*instruction):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    pieces = (
        piece if piece.startswith("<") else f"<w:r><w:instrText>{piece}</w:instrText></w:r>"
        for piece in instruction
    )
    return f"{mark('begin')}{''.join(pieces)}{mark('separate')}<w:r><w:t>9</w:t></w:r>{mark('end')}"


@pytest.mark.parametrize(
    "instruction", [["= ", complex_field("PAGE"), " - 1"], ["SECTIONPAGES"], ['PAGE \\# "00"']]
)
async def test_field_that_is_calculated_for_each_page_is_blank_and_says_so(renderer, instruction):
    calculated, blank = [
        await renderer.render(office.with_header(f"<w:p>{header}</w:p>", {}, text(PROSE)))
        for header in (complex_field(*instruction), "")
    ]
    assert calculated.incomplete and calculated.data == blank.data


@pytest.mark.parametrize("rows_before", [0, 2])
async def test_break_before_a_rows_first_paragraph_starts_a_page(renderer, rows_before):
    rows = office.row(office.RED_HEX) * rows_before
    rows += office.row(paged.as_hex(GREEN), content=office.BREAK_BEFORE)
    pages = await every_page(renderer, office.word(word_page(RED) + office.table(rows)))
    assert list(map(colours_in, pages)) == [[RED], [GREEN]]


async def test_later_section_has_its_own_header_and_shape(renderer):
    first_section = '<w:pPr><w:sectPr><w:pgSz w:w="15840" w:h="12240"/></w:sectPr></w:pPr>'
    body = text("One", first_section) + numbered_pages(12)
    async with renderer.open(office.with_header(office.blocks(), {}, body)) as document:
        pages = [await document.page(number, 256) for number in (1, 2)]
    shapes = [(colours_in(page), page.width > page.height) for page in pages]
    assert shapes == [([], True), ([RED], False)]


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("name", LOST_PICTURES)
async def test_loss_marks_only_its_own_page(renderer, name, place):
    picture, links = LOST_PICTURES[name]
    pages = [word_page(RED), word_page(GREEN), word_page(BLUE)]
    pages[place] += picture
    content = office.word(PAGE_BREAK.join(pages), links)
    drawn = await every_page(renderer, content)
    assert [page.incomplete for page in drawn] == [number == place for number in range(3)]
    assert (await renderer.render(content)).incomplete == (place == 0)


@pytest.mark.parametrize("name", LOST_PICTURES)
async def test_sparse_title_page_is_not_refused_for_a_loss_on_the_next(renderer, name):
    picture, links = LOST_PICTURES[name]
    content = office.word(text("Minutes") + PAGE_BREAK + picture + text(PROSE), links)
    assert not (await renderer.render(content)).incomplete


async def test_workarounds_apply_to_later_pages(renderer):
    wrapped = f'<w:customXml w:element="a">{word_page(GREEN)}</w:customXml>'
    page = await renderer.render(office.word(word_page(RED) + PAGE_BREAK + wrapped), page=2)
    assert colours_in(page) == [GREEN]


@pytest.mark.parametrize("name", ["c.html", "c.docx"])
async def test_imported_file_has_all_its_pages(renderer, name):
    boxes = (f'<div style="height: 780px; background: rgb{colour}"></div>' for colour in COLOURS)
    html = f'<!doctype html><html><body style="margin: 0">{"".join(boxes)}'
    content = html if name.endswith("html") else paged.word()
    pages = await every_page(
        renderer, office.word(IMPORT + "<w:p/>", {"c": ("aFChunk", name, content)})
    )
    assert {colour for page in pages for colour in colours_in(page)} == set(COLOURS)
    assert not any(page.incomplete for page in pages)


async def test_damage_far_in_spares_the_first_pages(renderer):
    content = edited(
        office.word(numbered_pages(80)), "word/document.xml", lambda xml: xml.replace(b"79 ", b"<")
    )
    async with renderer.open(content) as document:
        assert (await outcome(document.count())).code == "corrupt"
        assert (await outcome(document.page(80))).code == "corrupt"
        assert not (await document.page(2)).incomplete


async def test_libreoffice_renders_all_pages_if_it_draws_the_thumbnail(with_libreoffice):
    body = PAGE_BREAK.join([word_page(RED) + IMPORT, word_page(GREEN), word_page(BLUE)])
    content = office.word(body, UNREADABLE)
    async with with_libreoffice.open(content) as document:
        pages = [await document.page(number, 256) for number in (3, 2, 1)]
        assert await document.count() == 3
    assert list(map(colours_in, pages)) == [[BLUE], [GREEN], [RED]]
    assert {page.engine for page in pages} == {"libreoffice"}


async def test_later_page_that_lacks_something_says_so_and_keeps_its_engine(with_libreoffice):
    pages = [word_page(RED), text(PROSE) + IMPORT + word_page(GREEN), word_page(BLUE)]
    rendered = await every_page(with_libreoffice, office.word(PAGE_BREAK.join(pages), UNREADABLE))
    assert [page.incomplete for page in rendered] == [False, True, False]
    assert {page.engine for page in rendered} == {"chromium"}


async def test_whole_document_moves_if_the_browser_cannot_lay_it_out(assets):
    (assets / "real.js").write_bytes((assets / "docx.js").read_bytes())
    (assets / "docx.js").write_text(FAILING_WHEN_LONG % 60)
    body = PAGE_BREAK.join(text(PROSE) + word_page(COLOURS[index % 3]) for index in range(30))
    async with Renderer() as renderer:
        async with renderer.open(content := office.word(body)) as document:
            assert (await document.page(2)).engine == "chromium"
            assert await document.count() == 30 and document.has_changed_engine
            pages = [await document.page(number, 256) for number in (29, 2)]
        async with renderer.open(content, has_changed_engine=True) as document:
            pages.append(await document.page(2, 256))
    shown = [(page.engine, colours_in(page), page.incomplete) for page in pages]
    assert shown == [("libreoffice", [GREEN], False)] * 3


def test_blocking_renderer_keeps_a_change_of_engine():
    with (
        BlockingRenderer() as renderer,
        renderer.open(paged.word(), has_changed_engine=True) as document,
    ):
        assert document.page(2).engine == "libreoffice" and document.has_changed_engine


def too_long():
    linked = office.word_picture().replace("r:embed", "r:link")
    pages = [
        word_page(RED) + text(PROSE),
        word_page(GREEN) + text(f"{PROSE} Our map of the valley") + linked + text(f"Key {PROSE}"),
        text("Where the three paths meet, a bench looks west. " * 5) + word_page(BLUE),
        text(PROSE * 10) * (TOO_LONG // len(PROSE * 10)),
    ]
    return office.word(PAGE_BREAK.join(pages))


async def test_very_long_document_is_libreoffices_if_that_is_there(renderer, with_libreoffice):
    ours = await renderer.render(too_long(), page=2)
    assert (ours.engine, ours.pages, ours.incomplete) == ("chromium", None, True)
    async with with_libreoffice.open(too_long()) as document:
        theirs = [await document.page(number, 256) for number in (2, 3)]
    assert list(map(colours_in, [ours, *theirs])) == [[GREEN], [GREEN], [BLUE]]
    assert [(page.engine, page.incomplete) for page in theirs] == [
        ("libreoffice", True),
        ("libreoffice", False),
    ]


@pytest.mark.parametrize("cause", ["too long", "its thumbnail"])
async def test_crash_of_libreoffice_is_an_error_and_changes_no_engine(
    with_libreoffice, monkeypatch, cause
):
    async def crash(*_):
        raise RenderError(ErrorCode.CRASHED, "LibreOffice crashed.")

    monkeypatch.setattr(Converter, "convert", crash)
    needy = office.word(word_page(RED) + IMPORT + PAGE_BREAK + word_page(GREEN), UNREADABLE)
    content = too_long() if cause == "too long" else needy
    assert (await outcome(with_libreoffice.render(content, page=2))).code == "crashed"
