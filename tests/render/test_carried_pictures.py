"""Files whose cover is something inside them. Red must show, and magenta must not."""

import base64

import pytest
from PIL import Image

from fixtures.carried import CARRIERS, eps_of, indd_of, xmp_of
from fixtures.pictures import psd_of, saved
from fixtures.signed import enveloped, signed
from fixtures.texts import zipped
from tests.support.documents import pdf_of, pdf_stream
from tests.support.pictures import MAGENTA, RED, WHITE, refusal, share_of, swatch

OWN, OTHER = (Image.new("RGB", (90, 60), colour) for colour in (RED, MAGENTA))
RED_PDF = pdf_of("0.86 0.12 0.12 rg 0 0 999 999 re f")


@pytest.mark.parametrize("name", CARRIERS)
async def test_carried_picture_is_the_cover(renderer, name):
    assert share_of(await renderer.render(CARRIERS[name](OWN), name), RED) == 1


async def test_larger_picture_is_taken_when_the_small_one_is_not_enough(renderer):
    pictures = {"preview.png": swatch(RED, (256, 200)), "mergedimage.png": swatch(RED, (900, 700))}
    painting = zipped({"mimetype": "application/x-krita"} | pictures)
    assert (await renderer.render(painting, size=512)).width == 512


async def test_comics_first_page_is_first_by_number(renderer):
    others = dict.fromkeys(["p10.png", "__MACOSX/p1.png", ".cover.png"], swatch(MAGENTA))
    comic = zipped(others | {"P2.PNG": swatch(RED), "about.txt": ""})
    assert share_of(await renderer.render(comic, "a.CBZ"), RED) == 1
    assert (await renderer.render(comic, "a.zip")).format == "zip"


async def test_thumbnail_of_a_placed_picture_is_not_the_documents(renderer):
    assert share_of(await renderer.render(indd_of(OWN, placed=xmp_of(OTHER))), RED) == 1
    for own in b"", b"<x:xmpmeta></x:xmpmeta>":
        error = await refusal(renderer, eps_of(own + b"\n%%BeginDocument\n" + xmp_of(OTHER)))
        assert (error.code, error.format) == (
            "unsupported",
            "eps",
        ) and "no preview" in error.message


@pytest.mark.parametrize("options", [{"depth": 16}, {}], ids=["16 bits", "no composite"])
async def test_photoshop_file_that_we_cannot_composite_shows_its_thumbnail(renderer, options):
    white, version = Image.new("RGB", (300, 200), WHITE), {1057: b"\0\0\0\1\0"}
    thumbnail = {1036: bytes(28) + saved(OWN, "JPEG")}
    assert share_of(await renderer.render(psd_of(white, version | thumbnail, **options)), RED) == 1
    assert "no thumbnail" in (await refusal(renderer, psd_of(white, version, **options))).message


async def test_photoshop_composite_comes_before_its_thumbnail(renderer):
    resources = {1057: b"\0\0\0\1\1", 1036: bytes(28) + saved(OTHER, "JPEG")}
    assert share_of(await renderer.render(psd_of(OWN, resources)), RED) == 1


def illustrator_of(words, xmp, page="/PieceInfo<</Illustrator<<>>>>"):
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    content = f"0 0 1 rg 0 0 99 99 re f BT /F 4 Tf 9 150 Td ({words}) Tj ET"
    extra = [pdf_stream(xmp.decode())]
    return pdf_of(content, font, extra=extra, catalog="/Metadata 5 0 R", page=page)


@pytest.mark.parametrize(
    "notice",
    [
        "This is an Adobe Illustrator File that was saved without PDF Content.",
        "Dies ist eine Adobe Illustrator-Datei, die ohne PDF-Inhalt gespeichert wurde.",
    ],
)
async def test_illustrators_notice_is_not_a_cover(renderer, notice):
    assert share_of(await renderer.render(illustrator_of(notice, xmp_of(OWN))), RED) == 1
    assert "without PDF content" in (await refusal(renderer, illustrator_of(notice, b""))).message
    for ordinary in illustrator_of(notice, xmp_of(OWN), ""), illustrator_of("Sale", xmp_of(OWN)):
        assert not share_of(await renderer.render(ordinary), RED)


@pytest.mark.parametrize(
    "wrap",
    [
        signed,
        lambda content: signed(content, is_streamed=True),
        lambda content: signed(signed(content)),
        lambda content: base64.encodebytes(signed(content)),
        lambda content: base64.b64encode(signed(content + bytes(70_000))),
        lambda content: base64.b64encode(signed(content, is_streamed=True)),
        lambda content: (
            b"-----BEGIN PKCS7-----\n%s-----END PKCS7-----\n" % base64.encodebytes(signed(content))
        ),
    ],
    ids=["whole", "in pieces", "twice", "base64", "long base64", "streamed base64", "PEM"],
)
async def test_signed_file_shows_the_document_inside(renderer, wrap):
    thumbnail = await renderer.render(wrap(RED_PDF), "a.pdf.p7m")
    assert (thumbnail.format, thumbnail.pages) == ("p7m", 1)
    assert thumbnail.webp == (await renderer.render(RED_PDF)).webp


async def test_signed_file_with_nothing_to_show_says_why(renderer):
    assert (await refusal(renderer, enveloped())).code == "encrypted"
    assert "only a signature" in (await refusal(renderer, signed(None))).message
