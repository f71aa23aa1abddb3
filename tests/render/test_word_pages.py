"""A Word document's pages are those of one whole layout, whatever was asked for before."""

import pytest

from fixtures.documents import PROSE
from tests.support import office, paged
from tests.support.documents import edited
from tests.support.paged import COLOURS, PAGE_BREAK, colours_in, every_page, outcome, word_page
from tests.support.pictures import BLUE, GREEN, RED
from thumbnailer.render import Renderer
from thumbnailer.render.formats.docx.pages import LONG

NUMBERED = '<w:pPr><w:pStyle w:val="ListNumber"/></w:pPr>'
# Our engine cannot read this import, and LibreOffice passes over it.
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
export const { draw, load } = real;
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


async def test_repairs_apply_to_later_pages(renderer):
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


async def test_libreoffice_draws_all_pages_if_it_draws_the_cover(with_libreoffice):
    body = PAGE_BREAK.join([word_page(RED) + IMPORT, word_page(GREEN), word_page(BLUE)])
    content = office.word(body, UNREADABLE)
    async with with_libreoffice.open(content) as document:
        pages = [await document.page(number, 256) for number in (3, 2, 1)]
        assert await document.count() == 3
    assert list(map(colours_in, pages)) == [[BLUE], [GREEN], [RED]]
    assert {page.engine for page in pages} == {"libreoffice"}


@pytest.mark.parametrize("has_same_breaks", [True, False])
async def test_libreoffice_redraws_a_page_only_if_it_has_the_same_text(
    with_libreoffice, has_same_breaks
):
    # Our engine draws an imported web page, and LibreOffice does not, so their pages then differ.
    tall = {"t": ("aFChunk", "t.html", '<!doctype html><p style="margin-top: 1000px">End')}
    between = "" if has_same_breaks else '<w:altChunk r:id="t"/>'
    pages = [text(PROSE * 3), text("Second") + between, text(PROSE) + IMPORT + word_page(GREEN)]
    content = office.word(PAGE_BREAK.join([*pages, text("Last page")]), UNREADABLE | tall)
    drawn = await every_page(with_libreoffice, content)
    [page] = [each for each in drawn if colours_in(each) == [GREEN]]
    expected = ("libreoffice", False) if has_same_breaks else ("chromium", True)
    assert (page.engine, page.incomplete) == expected
    assert {each.engine for each in drawn if each is not page} == {"chromium"}


async def test_libreoffice_takes_over_at_the_same_page_whatever_was_asked_first(assets):
    (assets / "real.js").write_bytes((assets / "docx.js").read_bytes())
    (assets / "docx.js").write_text(FAILING_WHEN_LONG % 20)
    body = PAGE_BREAK.join(text(PROSE) + word_page(COLOURS[index % 3]) for index in range(14))
    async with Renderer() as renderer:
        alone = await renderer.render(content := office.word(body), page=2)
        async with renderer.open(content) as document:
            assert await document.count() == 14
            pages = [await document.page(number, 256) for number in (14, 2)]
    drawn = [(page.engine, colours_in(page), page.incomplete) for page in pages]
    assert drawn == [("libreoffice", [GREEN], False), ("chromium", [GREEN], False)]
    assert pages[1].data == alone.data


async def test_long_document_is_libreoffices_unless_that_is_missing(renderer, with_libreoffice):
    linked = office.word_picture().replace("r:embed", "r:link")
    pages = [
        word_page(RED) + text(PROSE),
        word_page(GREEN) + text(f"{PROSE} Our map of the valley") + linked + text(f"Key {PROSE}"),
        text("Where the three paths meet, a bench looks west. " * 5) + word_page(BLUE),
        text(PROSE * 10) * (LONG // len(PROSE * 10)),
    ]
    content = office.word(PAGE_BREAK.join(pages))
    ours = await renderer.render(content, page=2)
    assert (ours.engine, ours.pages, ours.incomplete) == ("chromium", None, True)
    async with with_libreoffice.open(content) as document:
        theirs = [await document.page(number, 256) for number in (2, 3)]
    assert list(map(colours_in, [ours, *theirs])) == [[GREEN], [GREEN], [BLUE]]
    assert [(page.engine, page.incomplete) for page in theirs] == [
        ("libreoffice", True),
        ("libreoffice", False),
    ]
    assert theirs[0].pages > 6


@pytest.mark.parametrize(("after_title", "engine"), [(PAGE_BREAK, "chromium"), ("", "libreoffice")])
async def test_long_document_keeps_its_cover_if_both_engines_end_it_alike(
    with_libreoffice, after_title, engine
):
    content = office.word(word_page(RED) + after_title + text(PROSE) * (LONG // len(PROSE)))
    page = await with_libreoffice.render(content, page=1)
    assert (page.engine, colours_in(page)) == (engine, [RED])
