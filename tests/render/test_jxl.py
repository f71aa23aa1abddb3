import numpy
import pytest
from imagecodecs import jpegxl_encode

from tests.support.pictures import refusal
from thumbnailer.render import Renderer, RenderOptions


def black(width, height, *, boxed=False):
    samples = numpy.zeros((height, width, 3), "uint8")
    return bytes(jpegxl_encode(samples, lossless=True, effort=2, usecontainer=boxed))


@pytest.mark.parametrize("boxed", [False, True])
async def test_size_is_judged_from_the_header(boxed):
    """Each pair is written in another of the header's ways: eighths, a ratio, a long side."""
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


def box(kind, content):
    return (8 + len(content)).to_bytes(4) + kind + content


@pytest.mark.parametrize(
    "boxes",
    [
        lambda stream: box(b"xml ", box(b"jxlc", black(8, 8))) + box(b"jxlc", stream),
        lambda stream: (
            box(b"jxlp", bytes(4) + stream[:3]) + box(b"jxlp", b"\x80\0\0\1" + stream[3:])
        ),
        lambda stream: b"\0\0\0\0jxlc" + stream,
        lambda stream: b"\0\0\0\1jxlc" + (16 + len(stream)).to_bytes(8) + stream,
    ],
    ids=["after a decoy", "in parts", "to the end", "with a long size"],
)
async def test_size_is_read_from_the_codestream_however_it_is_boxed(boxes):
    start = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")
    async with Renderer(RenderOptions(max_pixels=30_000)) as renderer:
        assert (await renderer.render(start + boxes(black(150, 199)))).height == 199
        assert "megapixels" in (await refusal(renderer, start + boxes(black(151, 199)))).message


async def test_want_of_memory_is_told_from_damage():
    async with Renderer(RenderOptions(max_memory_bytes=350 * 2**20)) as capped:
        error = await refusal(capped, black(6000, 4000))
        assert error.code == "too_large" and "350 MiB of memory" in error.message
        assert (await refusal(capped, black(600, 400)[:-20])).code == "corrupt"
