"""Archives other than ZIP, packages with a preview, fonts, and what we only name."""

import bz2
import gzip
import io
import lzma
import subprocess

import libarchive
import pytest
from fontTools.ttLib import TTFont

from fixtures import SAMPLES
from fixtures.packages import tar_of
from fixtures.texts import zipped
from tests.support.documents import pdf_of
from tests.support.pictures import RED, colour_at, is_near, refusal, swatch

FILES = {"report.pdf": pdf_of(""), "maps/north.txt": b"north"}


def seven_zip(files):
    with libarchive.custom_writer((buffer := io.BytesIO()).write, "7zip") as archive:
        for name, content in files.items():
            archive.add_file_from_memory(name, len(content), content)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, None])
async def test_archive_is_listed_as_a_zip_is(renderer, pack):
    thumbnail = await renderer.render(pack(tar_of(FILES)) if pack else seven_zip(FILES))
    assert thumbnail.format == "archive"
    assert thumbnail.webp == (await renderer.render(zipped(FILES))).webp


async def test_listing_of_a_compressed_tar_stops_at_its_bound_and_says_so(renderer):
    large = {"a.bin": bytes(65 * 2**20)}
    first, second = [
        await renderer.render(gzip.compress(tar_of(large | {name: b""}), 1)) for name in "bc"
    ]
    assert first.webp == second.webp != (await renderer.render(tar_of(large))).webp


@pytest.mark.parametrize("folder", ["", "Poster.pages/"])
async def test_iwork_shows_its_preview_or_says_why_not(renderer, folder):
    bare = {f"{folder}Index/Document.iwa": ""}
    shown = zipped(bare | {f"{folder}preview.jpg": swatch(RED, format="JPEG")})
    assert is_near(colour_at(await renderer.render(shown)), RED)
    assert "no preview" in (await refusal(renderer, zipped(bare))).message
    assert (await refusal(renderer, zipped(bare | {f"{folder}.iwph": ""}))).code == "encrypted"


async def test_web_font_looks_like_its_original(renderer):
    font = TTFont(SAMPLES / "bars.ttf")
    font.flavor = "woff"
    font.save(buffer := io.BytesIO())
    original = await renderer.render(SAMPLES / "bars.ttf")
    assert (await renderer.render(buffer.getvalue())).webp == original.webp


async def test_font_of_bitmaps_is_not_called_damaged(renderer):
    emoji = subprocess.check_output(["fc-match", "--format=%{file}", "Noto Color Emoji"], text=True)
    assert "bitmaps" in (await refusal(renderer, emoji)).message


NAMED = {
    "eps": b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n",
    "drawio": b'<mxfile host="app"><diagram/></mxfile>',
    "disk": bytes(32769) + b"CD001" + bytes(2048),
    "ics": b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nEND:VCALENDAR\r\n",
    "database": b"SQLite format 3\0" + bytes(500),
    "xmind": zipped(dict.fromkeys(["content.json", "manifest.json", "metadata.json"], "{}")),
    "compressed": gzip.compress(b"one file's words"),
}


@pytest.mark.parametrize("format", NAMED)
async def test_what_we_do_not_draw_is_named(renderer, format):
    error = await refusal(renderer, NAMED[format], "a.txt")
    assert (error.code, error.format) == ("unsupported", format)
