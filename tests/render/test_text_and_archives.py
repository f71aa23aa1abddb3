"""Text, tables, archives, and the pictures that books carry."""

import csv
import io
import json
import struct
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtures.texts import SCRIPT, VISITS, zipped
from tests.support.pictures import (
    BLUE,
    RED,
    WHITE,
    colour_at,
    is_near,
    opened,
    share_of,
    swatch,
)
from thumbnailer.render.formats.csv.parsing import first_rows
from thumbnailer.render.formats.text import markdown
from thumbnailer.render.formats.zip import members_of
from thumbnailer.render.toolkit.file_tree import MAX_LINES, tree_lines
from thumbnailer.render.toolkit.paper import PORTRAIT, SANS, Paper, printable, span

GERMAN = "Größere Änderungen für März\n\nDie Prüfung läuft, schöne Grüße aus Köln.\n"


def colourfulness(thumbnail):
    pixels = opened(thumbnail).convert("RGB").getcolors(2**16)
    return sum(count for count, colour in pixels if max(colour) - min(colour) > 40)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((GERMAN, name) for name in ("cp1252", "utf-16", "utf-16-le", "utf-8-sig", "utf-32")),
        ("会议记录\n本周我们完成了第一阶段的工作。\n" * 900, "gbk"),
        ("Протокол собрания\nМы закончили первый этап работы.\n", "cp1251"),
        ("会議の記録\n今週は第一段階を終えました。\n", "cp932"),
    ],
    ids=lambda value: value[:9],
)
async def test_encoding_and_line_ends_do_not_matter(renderer, text, encoding):
    clean = await renderer.render(text.encode(), "a.txt")
    saved = await renderer.render(text.replace("\n", "\r\n").encode(encoding), "OTHER.TXT")
    assert saved.webp == clean.webp
    assert share_of(clean, WHITE) < 0.995


@pytest.mark.parametrize("word", ["नमस्ते", "سلام", "世界你好", "😀🌲😀", "שלום", "สวัสดี"])
async def test_every_script_has_glyphs(renderer, word):
    async def extent(text):
        picture = opened(await renderer.render(f"x {text * 3}".encode("utf-8-sig"), "a.txt"))
        return picture.convert("L").point(lambda level: level < 200).getbbox()

    # A missing glyph is a box, and all boxes are of one size. No font has these code points.
    missing = ["\u0378", "\u0379"] if word < "\uffff" else ["\U00050000", "\U00050001"]
    boxes, other_boxes = [await extent(each * len(word)) for each in missing]
    assert abs(boxes[2] - other_boxes[2]) <= 1
    assert abs(boxes[2] - (await extent(word))[2]) > 3


async def test_markup_stays_text(renderer):
    markup = '<span background="red" size="99999">big</span> &amp; <b>'
    for name in "a.txt", "a.md", "a.csv", "a.log":
        assert share_of(await renderer.render(markup.encode(), name), (255, 0, 0)) == 0
    assert share_of(await renderer.render(zipped({markup: ""})), (255, 0, 0)) == 0


@given(st.text(max_size=80))
def test_any_text_can_be_set_in_type(text):
    for markup in span(printable(f"x{text}")), markdown.to_markup(printable(f"x {text}")):
        assert Paper(PORTRAIT, 512).typeset(markup, SANS, 14, wrap_at=300).width > 0


async def test_name_chooses_the_highlighting(renderer):
    code = await renderer.render(SCRIPT.encode(), "gates.py")
    assert (await renderer.render(SCRIPT.encode(), "OTHER.PY")).webp == code.webp
    assert colourfulness(code) > 100
    assert colourfulness(await renderer.render(SCRIPT.encode(), "gates.txt")) == 0


async def test_json_looks_the_same_minified(renderer):
    value = {"paths": [{"name": "a, {b}", "km": 4.5, "tags": []}] * 400}
    spread, packed = json.dumps(value, indent=4), json.dumps(value, separators=(",", ":"))
    first, second = [await renderer.render(text.encode(), "a.json") for text in (spread, packed)]
    assert first.webp == second.webp


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("10:00 \x1b[31mERROR\x1b[0m disk full\n", "utf-8"),
        ("10:00 \x1b[31mERROR\x1b(B\x1b[m disk full\n", "utf-16"),
        ("10:00 ERROR disc\bk full\n", "utf-8"),
        ("10:00 ERROR disk full\n" + "\0" * 300, "utf-8"),
    ],
    ids=["colours", "reset in UTF-16", "backspace", "zeros"],
)
async def test_logs_lose_their_control_codes(renderer, line, encoding):
    plain = await renderer.render(b"10:00 ERROR disk full\n" * 9, "a.log")
    assert (await renderer.render((line * 9).encode(encoding), "a.log")).webp == plain.webp


async def test_markdown_hides_comments_and_tags(renderer):
    raw = b'<!-- private -->\n<h1 align="center">Trails</h1>\n\nOpen <span id="a">today</span>.\n'
    plain = await renderer.render(b"# Trails\n\nOpen today.\n", "a.md")
    assert (await renderer.render(raw, "a.md")).webp == plain.webp


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (VISITS.replace(",", ";"), "a.csv"),
        (VISITS.replace(",", "\t"), "a.CSV"),
        (VISITS.replace(",", "\t"), "a.txt"),
        (VISITS, "a.xls"),
        ("sep=|\n" + VISITS.replace(",", "|"), "a.csv"),
        ("Visits by path\n\n" + VISITS, "a.csv"),
        ("Visits by path,,,\nExported today, at noon\n,,,\n" + VISITS, "a.csv"),
        (VISITS.replace("\n", ",,\n\n"), "a.csv"),
        (VISITS.replace(",", ", ").replace("\n", "\r"), "a.csv"),
        ("".join(f"Note {n},about the export\n" for n in range(14)) + "\n" + VISITS, "a.csv"),
    ],
    ids=range(10),
)
async def test_tables_as_people_save_them(renderer, text, name):
    clean = await renderer.render(VISITS.encode(), "clean.csv")
    assert (await renderer.render(text.encode(), name)).webp == clean.webp


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a;b\n1,5;2,5\n3,5;4\n", [["a", "b"], ["1,5", "2,5"], ["3,5", "4"]]),
        ('a,b\n"x\ny","say ""no"""\n', [["a", "b"], ["x y", 'say "no"']]),
        (",total\n0,5\n1,6\n", [["", "total"], ["0", "5"], ["1", "6"]]),
        (
            "1,a,,\n2,b,3,4\n3,c,5,6\n",
            [["1", "a", "", ""], ["2", "b", "3", "4"], ["3", "c", "5", "6"]],
        ),
        ("town\nKöln\nBern\n", [["town"], ["Köln"], ["Bern"]]),
    ],
)
def test_table_values(text, rows):
    assert first_rows(text, 99) == rows


@given(
    st.lists(st.lists(st.text('ab1"', min_size=1), min_size=3, max_size=3), min_size=1, max_size=9),
    st.sampled_from(",;\t|"),
)
def test_tables_survive_any_separator(rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    assert first_rows(text.getvalue(), 99) == rows


async def test_wide_table_shows_as_many_rows_as_a_narrow_one(renderer):
    def table_of(columns):
        return "".join(",".join([f"row {row}"] * columns) + "\n" for row in range(20)).encode()

    narrow, wide = [await renderer.render(table_of(columns), "a.csv") for columns in (12, 900)]
    assert wide.webp == narrow.webp


def listed(data):
    summary, lines = tree_lines(
        members_of(zipfile.ZipFile(io.BytesIO(data), metadata_encoding="cp437").infolist())
    )
    return summary, [("  " * line.depth) + line.text for line in lines]


def test_archive_is_a_tree_without_clutter():
    names = ["z.txt", "src\\main\\a.py", "__MACOSX/._z.txt", ".DS_Store", "docs/", "docs/._b"]
    assert listed(zipped(dict.fromkeys(names, "12345"))) == (
        "2 files · 10 bytes",
        ["docs", "src/main", "  a.py", "z.txt"],
    )


def test_one_large_folder_leaves_room_for_the_rest():
    _, lines = listed(
        zipped({f"a/{number:03}": "" for number in range(500)} | {"b/c": "", "d": ""})
    )
    assert len(lines) == MAX_LINES
    assert lines[-4:] == ["  … 490 more", "b", "  c", "d"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Größenübersicht.txt", "cp437"), ("世界", "utf-8"), ("会议记录.txt", "gbk")],
)
def test_unmarked_names_are_decoded(name, encoding):
    raw = name.encode(encoding)
    assert listed(zipped({"x" * len(raw): ""}).replace(b"x" * len(raw), raw))[1] == [name]


def test_unicode_path_field_wins():
    member = zipfile.ZipInfo("_.txt")
    body = struct.pack("<BI", 1, zlib.crc32(b"_.txt")) + "€.txt".encode()
    member.extra = struct.pack("<HH", 0x7075, len(body)) + body
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as written:
        written.writestr(member, "")
    assert listed(buffer.getvalue())[1] == ["€.txt"]


async def test_archive_unpacks_nothing(renderer):
    whole = zipped({"a.txt": "content"}, zipfile.ZIP_STORED)
    damaged = await renderer.render(whole.replace(b"content", b"CONTENT"))
    assert (damaged.format, damaged.webp) == ("zip", (await renderer.render(whole)).webp)


@pytest.mark.parametrize("prefix", [b"#!/bin/sh\nexec java -jar $0\n", b"MZ" + bytes(9000)])
async def test_archive_behind_a_launcher(renderer, prefix):
    whole = zipped({"a.txt": "content"})
    assert (await renderer.render(prefix + whole)).webp == (await renderer.render(whole)).webp


async def test_last_part_of_a_split_archive(renderer):
    whole = zipped({"a.txt": "content", "b.txt": "more"})
    last = bytearray(whole[20:])
    struct.pack_into("<HH8xI", last, len(last) - 18, 1, 1, whole.index(b"PK\1\2") - 20)
    last[-14:-6] = whole[-14:-6]
    assert (await renderer.render(bytes(last), "a.zip")).webp == (await renderer.render(whole)).webp


@pytest.mark.parametrize(
    ("properties", "pointer"),
    [
        ("cover-image", ""),
        ("", '<meta name="cover" content="c"/>'),
        ("", '<reference type="cover" href="text/front.xhtml"/>'),
    ],
)
async def test_epub_shows_its_cover(renderer, properties, pointer):
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/c.opf"/></container>',
        "book/c.opf": f"""<package>{pointer}<item id="m" href="map.png" media-type="image/png"/>
            <item id="c" href="my%20cover.png" media-type="image/png" properties="{properties}"/>
            </package>""",
        "book/text/front.xhtml": '<html><body><img src="../my%20cover.png"/></body></html>',
        "book/map.png": swatch(RED),
        "book/my cover.png": swatch(BLUE),
    }
    assert is_near(colour_at(await renderer.render(zipped(book))), BLUE)
