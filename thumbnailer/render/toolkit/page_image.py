"""The picture that a format returns, before it is reduced and encoded."""

from dataclasses import dataclass

import pyvips
from PIL import Image

from ..messages import Loss
from ..thumbnail import EngineName
from .letters import WithoutText

# If a picture is over MAX_RATIO times as long as it is wide, the image shows only its start, cut to
# START_RATIO.
MAX_RATIO, START_RATIO = 10, 2


@dataclass
class PageImage:
    image: Image.Image
    """It is RGB or RGBA, in sRGB, and upright. If it is larger than wanted, it is reduced later."""
    pages: int | None = None
    is_page: bool = False
    losses: tuple[Loss, ...] = ()
    has_content: bool = False
    """The file is known to put something on this page."""
    format: str | None = None
    """Given if reading the file showed it to be of another format than was identified."""
    engine: EngineName | None = None
    """Given if it is not the format's usual engine."""
    without_text: WithoutText | None = None
    """It renders the same image without text. A photo has none."""
    has_pictured_text: bool = False
    """Some of the file's text reached the engine as a picture, so its letters are not known."""

    @property
    def is_flat(self) -> bool:
        return self.image.getcolors(1) is not None


def shown_part(width: float, height: float, least: float = 0) -> tuple[float, float]:
    """Return the size of the top left corner that the image shows. That is never cut shorter than
    `least`.
    """
    if max(width, height) <= MAX_RATIO * min(width, height):
        return width, height
    most = max(least, START_RATIO * min(width, height))
    return min(width, most), min(height, most)


def on_white(image: Image.Image) -> Image.Image:
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image if image.mode == "RGBA" else None)
    return page


def from_vips(image: pyvips.Image) -> Image.Image:
    mode = "RGBA" if image.bands == 4 else "RGB"
    return Image.frombytes(mode, (image.width, image.height), image.write_to_memory())


def to_vips(image: Image.Image) -> pyvips.Image:
    bands = len(image.getbands())
    return pyvips.Image.new_from_memory(image.tobytes(), *image.size, bands, "uchar")
