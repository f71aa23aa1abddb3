"""Pages of texts, tables, web pages, mail and the like show all of them."""

import base64
import io
import random
import tarfile

import pytest

from fixtures.legacy import route_vdx
from fixtures.mail import OFFICE_CARD, calendar_of, code_cell, eml_of, msg_of, notebook_of
from fixtures.texts import zipped
from tests.support.paged import COLOURS, as_hex, colours_in, outcome, read_through
from tests.support.pictures import BLUE, GREEN, MAGENTA, RED, opened, swatch
from thumbnailer.render import FORMATS
from thumbnailer.render.toolkit import typed_pages
from thumbnailer.render.toolkit.file_tree import MAX_MEMBERS

SENTENCE = "The pears are picked in the third week and weighed at the gate. "
PARAGRAPHS = f"<p>{SENTENCE * 3}</p>" * 60


def block(colour, style=""):
    return f'<div style="height: 40px; width: 200px; background: #{as_hex(colour)}; {style}"></div>'


def letters(colour):
    return f'<span style="color: #{as_hex(colour)}">██</span>'


def generated_text(chance):
    pieces = [
        "pear",
        "Größe",
        "梨の収穫",
        "x" * 130,
        " ",
        " " * 300,
        "\t",
        "\n",
        "\n" * 70,
        "<&>",
        "\r\n",
    ]
    return "".join(
        chance.choices(pieces, [9, 2, 2, 1, 12, 0.2, 1, 3, 0.1, 1, 1], k=chance.choice([5, 3000]))
    )


@pytest.mark.parametrize("seed", range(20))
def test_every_letter_of_a_text_is_on_one_line_that_fits(monkeypatch, seed):
    text = "start " + generated_text(chance := random.Random(seed))
    setup = chance.choice([typed_pages.PROSE, typed_pages.CODE, typed_pages.WIDE_CODE])
    monkeypatch.setattr(typed_pages, "_page", lambda text, spans, *_: [text[a:b] for a, b in spans])
    pages = [page(1024) for page in typed_pages.typed_pages(text, setup).pages]
    lines = [line for page in pages for line in page]
    assert "".join("".join(lines).replace(typed_pages.FILLER, "").split()) == "".join(text.split())
    assert max(len(line.rstrip()) for line in lines) <= setup.columns
    assert all(len(page) <= setup.lines and "".join(page).strip() for page in pages)


@pytest.mark.parametrize("name", ["a.txt", "a.log", "a.py", "a.md", "a.csv", "a.json"])
async def test_last_line_is_on_the_last_page(renderer, name):
    def ending(last):
        lines = [f"{number},{SENTENCE}" for number in range(130)] + [f"130,{last}"]
        text = str(lines).replace("'", '"') if "json" in name else "\n\n".join(lines)
        return read_through(renderer, text.encode(), name)

    first, second = await ending("pears"), await ending("plums")
    assert len(first.pages) > 2 and not first.is_incomplete and first.outline == []
    assert first.pages[:-1] == second.pages[:-1] and first.pages[-1] != second.pages[-1]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
async def test_first_accent_may_come_late(renderer, name, encoding):
    text = "pears,plums and quinces\n" * 10_000 + "Größe,für die schönen Äpfel der Straße\n" * 3

    async def last_page(content):
        async with renderer.open(content, name) as document:
            return await document.page(await document.count())

    assert await last_page(text.encode(encoding)) == await last_page(text.encode())


async def test_endless_line_fills_its_pages_and_is_incomplete(renderer):
    async with renderer.open(b"x" * 9_000_000, "a.txt") as document:
        assert await document.count() == 1000 and await document.is_incomplete()
        first, last = await document.page(1), await document.page(1000)
    assert first.data == last.data and (first.incomplete, last.incomplete) == (False, True)


async def test_table_as_people_save_it_has_the_same_pages(renderer):
    rows = [["Tree", "Weight"], *([f"Pear {n}", f"00{n}"] for n in range(70))]
    clean = "\n".join(map(",".join, rows))
    untidy = "sep=;\r\n;\r\n" + "\r\n;\r\n".join(map(";".join, rows))
    pages = [await read_through(renderer, each.encode(), "a.csv") for each in (clean, untidy)]
    assert pages[0] == pages[1] and len(pages[0].pages) == 2


async def test_values_of_a_table_stay_text(renderer):
    values = ["007", "7", "=3+4", "_x0037_", "<v>7</v>", "&#55;"]
    pages = [await read_through(renderer, f"a,b\n{each},x\n".encode(), "a.csv") for each in values]
    assert len({read.pages[0].data for read in pages}) == len(values)


WIDE_TABLE = '<table><tr><td><div style="width: 3000px">a</div><td>{}</table>'
WEB_PAGES = {
    "plain": "{}",
    "app layout": "<style>html, body {{ height: 100%; overflow: hidden }}</style>"
    '<div style="height: 100%; overflow: auto">{}</div>',
    "fixed bar": '<div style="position: fixed; top: 0; width: 100%; height: 900px; '
    'background: white">Menu</div>{}',
    "right to left": f'<body dir="rtl">{WIDE_TABLE}',
    "very wide": WIDE_TABLE,
    "shadow root": '<div><template shadowrootmode="closed">{}</template></div>',
    "contained": '<div style="height: 300px; overflow: auto; contain: size">{}</div>',
    "long gap": '<p>a</p><div style="height: 900000px"></div>{}',
}


@pytest.mark.parametrize("layout", WEB_PAGES)
async def test_all_of_a_web_page_shows_and_nothing_hidden(renderer, layout):
    hidden = ["display: none", "visibility: hidden", "position: fixed; left: 100%"]
    body = letters(GREEN) + "".join(block(MAGENTA, style) for style in hidden)
    folded = f'<pre style="overflow: auto; height: 9px">{block(MAGENTA)}</pre>'
    code = f'<pre style="overflow: auto">{SENTENCE * 9}{letters(BLUE)}</pre>'
    body += f'<div style="max-height: 0; overflow: hidden">{folded}</div>'
    body += f'<div style="width: 600px">{PARAGRAPHS}{code}</div>{block(RED)}'
    read = await read_through(renderer, f"<!doctype html>{WEB_PAGES[layout].format(body)}".encode())
    assert all(map(read.shows, COLOURS)) and not read.shows(MAGENTA)
    assert 3 < len(read.pages) < 9 and not read.is_incomplete


async def test_vertical_text_goes_on_to_the_left(renderer):
    page = f'<!doctype html><html style="writing-mode: vertical-rl">{PARAGRAPHS}{letters(RED)}'
    assert (await read_through(renderer, page.encode())).areas_of(RED)[-1]


async def test_web_page_is_cut_between_lines_and_pictures(renderer):
    colours = [(number, 9, 9) for number in range(0, 240, 4)]
    lines = (f'<div style="font: 47px/67px Noto Sans">{letters(each)}</div>' for each in colours)
    read = await read_through(
        renderer, f"<!doctype html>{''.join(lines)}{block(BLUE, 'height: 700px')}".encode()
    )
    assert [sum(map(bool, read.areas_of(colour))) for colour in (*colours, BLUE)] == [1] * 61


async def test_frame_with_more_than_it_shows_makes_the_document_incomplete(renderer):
    page = f'<!doctype html><iframe srcdoc="{PARAGRAPHS}"></iframe>'
    assert (await read_through(renderer, page.encode())).is_incomplete


async def test_message_shows_its_end_its_to_and_cc_and_never_its_bcc(renderer):
    def read(**headers):
        return read_through(renderer, eml_of(PARAGRAPHS + block(RED), **headers))

    plain = await read()
    assert plain.areas_of(RED)[-1] and len(plain.pages) > 3
    assert await read(Bcc="secret@example.com") == plain
    assert (await read(Cc="other@example.com")).pages[0] != plain.pages[0]
    many = ", ".join(f"warden-{number}@example.com" for number in range(300))
    assert len((await read(Cc=many)).pages) > len(plain.pages) + 1


async def test_outlook_message_shows_to_and_cc_and_never_bcc(renderer):
    async def first_page(**properties):
        return (await read_through(renderer, msg_of(**properties))).pages[0].data

    plain = await first_page()
    assert await first_page(p0E02="Secret") == plain
    assert len({plain, await first_page(p0E04="Wardens"), await first_page(p0E03="Wardens")}) == 3


async def test_long_plain_message_is_whole(renderer):
    def read(last):
        return read_through(renderer, msg_of(SENTENCE * 400 + last), size=256)

    assert (await read("pears")).pages[-1] != (await read("plums")).pages[-1]


def mailbox(*messages):
    return b"".join(b"From - Tue May 12 09:30:00 2026\n" + each + b"\n" for each in messages)


@pytest.mark.parametrize(
    "mark",
    [{"X-Mozilla-Status": "0009"}, {"X-Mozilla-Status2": "00200000"}, {"X-Status": "AD"}],
    ids=str,
)
async def test_mailbox_shows_each_message_that_is_not_deleted(renderer, mark):
    deleted = eml_of(block(MAGENTA), **mark)
    kept = [eml_of(block(colour), **{"X-Mozilla-Status": "0001"}) for colour in COLOURS]
    content = mailbox(deleted, kept[0], deleted, *kept[1:])
    read = await read_through(renderer, content)
    assert [colours_in(page.data) for page in read.pages] == [[each] for each in COLOURS]
    assert colours_in(await renderer.render(content)) == [RED] and not read.is_incomplete
    assert (await outcome(renderer.render(mailbox(deleted)))).code == "empty"


async def test_long_mailbox_is_incomplete(renderer):
    async with renderer.open(mailbox(*[eml_of("Hello")] * 31)) as document:
        assert (await document.count(), await document.is_incomplete()) == (30, True)


async def test_notebook_shows_its_last_cell_and_output(renderer):
    plot = {"image/png": base64.b64encode(swatch(RED)).decode()}
    last = code_cell("x = 1\n" * 80, *[{"text/plain": "1"}] * 6, plot)
    read = await read_through(renderer, notebook_of(*[code_cell("y = 2")] * 30, last), "a.ipynb")
    assert read.areas_of(RED)[-1] and len(read.pages) > 3


@pytest.mark.parametrize(
    "make",
    [
        lambda last: calendar_of(*["SUMMARY:Walk\nDTSTART:20260516"] * 30, f"SUMMARY:{last}"),
        lambda last: (
            (OFFICE_CARD * 20).encode() + OFFICE_CARD.replace("URL", f"EMAIL:{last}\nURL").encode()
        ),
        lambda last: zipped({f"trees/{n:03}.txt": "" for n in range(150)} | {f"z/y/{last}": ""}),
    ],
    ids=["calendar", "contacts", "archive"],
)
async def test_last_entry_is_on_the_last_page(renderer, make):
    first, second = [await read_through(renderer, make(last)) for last in ("pears", "plums")]
    assert first.pages[:-1] == second.pages[:-1] != [] and first.pages[-1] != second.pages[-1]
    assert not first.is_incomplete


async def test_archive_whose_listing_stops_is_incomplete(renderer):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for number in range(MAX_MEMBERS + 1):
            archive.addfile(tarfile.TarInfo(str(number)))
    async with renderer.open(buffer.getvalue()) as document:
        assert await document.is_incomplete()


async def test_comic_has_a_page_for_each_picture(renderer):
    comic = zipped(
        {f"{n}.png": swatch(colour) for n, colour in zip((2, 9, 10), COLOURS, strict=True)}
    )
    read = await read_through(renderer, comic, "a.cbz")
    assert [colours_in(page.data) for page in read.pages] == [[each] for each in COLOURS]


async def test_one_picture_for_more_is_incomplete_as_a_document(renderer):
    frames = [opened(swatch(colour)) for colour in COLOURS]
    cases = {
        FORMATS[name].sample: name != "gif" for name in ("epub", "iwork", "xps", "video", "gif")
    }
    for format in "GIF", "WEBP", "PNG":
        frames[0].save(
            buffer := io.BytesIO(), format, save_all=True, append_images=frames[1:], loop=0
        )
        cases[buffer.getvalue()] = True
    for source, has_more in cases.items():
        async with renderer.open(source) as document:
            assert (await document.count(), await document.is_incomplete()) == (1, has_more)


async def test_drawing_has_each_visible_page_by_name(with_libreoffice):
    drawing = route_vdx(3).decode()
    for number, (name, colour) in enumerate([("Hidden", MAGENTA), ("Süd & 北", RED), ("B", BLUE)]):
        drawing = drawing.replace(
            f'<Page ID="{number}">', f'<Page ID="{number}" NameU="{name.replace("&", "&amp;")}">'
        )
        drawing = drawing.replace("#9cc9e8", f"#{as_hex(colour)}", 3)
    content = drawing.replace(
        "</PageProps>", "<UIVisibility>1</UIVisibility></PageProps>", 1
    ).encode()
    read = await read_through(with_libreoffice, content)
    assert read.outline == [{"title": "Süd & 北", "page": 1}, {"title": "B", "page": 2}]
    assert [colours_in(page.data) for page in read.pages] == [[RED], [BLUE]]
    assert colours_in(await with_libreoffice.render(content)) == [RED]
