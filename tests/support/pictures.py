import io

import pytest
from PIL import Image, ImageChops, ImageStat

from fixtures.pictures import saved
from thumbnailer.render import RenderError

RED, GREEN, BLUE, WHITE = (220, 30, 30), (30, 160, 60), (30, 60, 220), (255, 255, 255)
MAGENTA = (255, 0, 255)


def opened(thumbnail):
    return Image.open(io.BytesIO(getattr(thumbnail, "webp", thumbnail)))


def swatch(colour, size=(64, 64), format="PNG"):
    return saved(Image.new("RGB", size, colour), format)


def is_near(got, wanted, tolerance=24):
    return all(abs(a - b) <= tolerance for a, b in zip(got, wanted, strict=False))


def colour_at(thumbnail, x=0.5, y=0.5):
    image = opened(thumbnail).convert("RGBA")
    return image.getpixel((int(image.width * x), int(image.height * y)))


def share_of(thumbnail, colour):
    """The fraction of the picture that has about this colour."""
    image = opened(thumbnail).convert("RGB")
    counted = image.getcolors(2**16)
    return sum(n for n, each in counted if is_near(each, colour, 40)) / image.width / image.height


def difference(first, second):
    """The mean difference of two pictures, from 0 to 255."""
    a, b = (opened(each).convert("RGB") for each in (first, second))
    assert a.size == b.size
    return sum(ImageStat.Stat(ImageChops.difference(a, b)).mean) / 3


async def refusal(renderer, source, name=""):
    with pytest.raises(RenderError) as caught:
        await renderer.render(source, name)
    return caught.value


def box_of(thumbnail, colour):
    """The left, top, right and bottom of what has about this colour."""
    image = opened(thumbnail).convert("RGB")
    distance = ImageChops.difference(image, Image.new("RGB", image.size, colour))
    return distance.convert("L").point(lambda level: level < 20).getbbox()
