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


async def test_want_of_memory_is_told_from_damage():
    async with Renderer(RenderOptions(max_memory_bytes=350 * 2**20)) as capped:
        error = await refusal(capped, black(6000, 4000))
        assert error.code == "too_large" and "350 MiB of memory" in error.message
        assert (await refusal(capped, black(600, 400)[:-20])).code == "corrupt"
