import io
import re

import numpy
import pytest
from imagecodecs import jpegxl_encode
from PIL import Image, TiffImagePlugin

from fixtures.media import jxl_of
from tests.support.pictures import RED, WHITE, colour_at, is_near, refusal
from thumbnailer.render import Renderer, RenderOptions


def black(width, height, *, boxed=False):
    samples = numpy.zeros((height, width, 3), "uint8")
    return bytes(jpegxl_encode(samples, lossless=True, effort=2, usecontainer=boxed))


@pytest.mark.parametrize("boxed", [False, True])
async def test_size_is_judged_from_the_header(boxed):
    async with Renderer(RenderOptions(max_pixels=30_000)) as renderer:
        for within, over in [
            ((184, 160), (192, 160)),
            ((200, 150), (204, 153)),
            ((10_000, 3), (10_001, 3)),
            ((3, 10_000), (3, 10_001)),
        ]:
            assert (await renderer.render(black(*within, boxed=boxed))).format == "jxl"
            error = await refusal(renderer, black(*over, boxed=boxed)[:-20])
            assert error.code == "too_large" and "megapixels" in error.message


async def test_want_of_memory_is_told_from_damage():
    async with Renderer(RenderOptions(max_memory_bytes=700 * 2**20)) as capped:
        assert (await refusal(capped, black(600, 400)[:-20])).code == "corrupt"
        error = await refusal(capped, black(14000, 14000))
        assert error.code == "too_large" and "700 MiB of memory" in error.message


@pytest.mark.parametrize("bits", [1, 8, 9, 10, 12, 16])
async def test_white_is_white_at_any_depth(renderer, bits):
    samples = numpy.full((40, 40), 2**bits - 1, "uint16" if bits > 8 else "uint8")
    content = bytes(jpegxl_encode(samples, lossless=True, bitspersample=bits))
    assert is_near(colour_at(await renderer.render(content)), WHITE, 3)


async def test_hdr_is_as_bright_as_in_other_formats(renderer):
    samples = numpy.full((40, 40, 3), 148, "uint8")
    plain = bytes(jpegxl_encode(samples, lossless=True))
    # The encoder writes only sRGB, so we replace its header. The bits are in the order of reading.
    size_and_depth, srgb = "1 00100 100  0 0 000 1 00 0", "1"
    bt2020_pq = "0 0 00 10 01 1110 0 01 0111 10"

    def header(colours):
        bits = f"{size_and_depth} {colours} 00 1".replace(" ", "")
        return b"\xff\x0a" + int(bits[::-1], 2).to_bytes(-(-len(bits) // 8), "little")

    assert plain.startswith(header(srgb))
    content = header(bt2020_pq) + plain.removeprefix(header(srgb))
    assert is_near(colour_at(await renderer.render(content)), (231,) * 3, 10)


async def test_transparency_stays_and_a_long_picture_shows_its_start(renderer):
    samples = numpy.zeros((6000, 300, 4), "uint8")
    samples[:300] = *RED, 255
    thumbnail = await renderer.render(bytes(jpegxl_encode(samples, lossless=True, effort=1)))
    assert (thumbnail.width, thumbnail.height) == (128, 256)
    assert is_near(colour_at(thumbnail, y=0.2), RED) and colour_at(thumbnail, y=0.8)[3] == 0


async def test_browser_with_no_decoder_names_its_version(assets):
    script = assets / "jxl.js"
    script.write_text(f"ImageDecoder.isTypeSupported = async () => false; {script.read_text()}")
    async with Renderer() as older:
        error = await refusal(older, black(8, 8))
    assert error.code == "unsupported" and re.match(r"Chromium \d{3} cannot", error.message)


async def test_raw_photo_shows_its_jpeg_xl_preview(renderer):
    preview = jxl_of(Image.new("RGB", (300, 200), RED))
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags.update(
        {254: 1, 256: 300, 257: 200, 259: 52546, 273: 0, 279: len(preview), 50706: b"\1\7\0\0"}
    )
    tags.save(header := io.BytesIO())
    thumbnail = await renderer.render(header.getvalue() + preview)
    assert thumbnail.format == "raw" and is_near(colour_at(thumbnail), RED)
