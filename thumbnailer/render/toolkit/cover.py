"""What a format returns."""

from dataclasses import dataclass

import pyvips
from PIL import Image

from ..messages import CoverFacts, Loss

# Levels of grey from the background that count as a mark, on a page that has lost something.
INK_CONTRAST = 12
# A picture that is longer than this many times its width shows its start, in the second shape.
MAX_RATIO, START_RATIO = 10, 2


@dataclass
class Cover:
    image: Image.Image
    """RGB or RGBA, in sRGB, upright. If it is larger than wanted, it is reduced."""
    pages: int | None = None
    is_page: bool = False
    loss: Loss | None = None
    has_content: bool = False
    format: str | None = None
    """If reading the file has shown it to be of another."""

    @property
    def is_flat(self) -> bool:
        return self.image.getcolors(1) is not None

    def measured(self) -> CoverFacts:
        ink, is_white = 1.0, False
        if self.loss or self.has_content:
            counts = on_white(self.image).convert("L").histogram()
            background = max(range(256), key=counts.__getitem__)
            contrast = INK_CONTRAST if self.loss else 0
            plain = sum(counts[max(0, background - contrast) : background + contrast + 1])
            ink, is_white = 1 - plain / sum(counts), background == 255
        return CoverFacts(
            format=self.format,
            pages=self.pages,
            loss=self.loss,
            has_content=self.has_content,
            ink=ink,
            is_white=is_white,
        )


def shown_part(width: float, height: float, least: float = 0) -> tuple[float, float]:
    """The size of the top left corner that the cover shows. It is not cut shorter than `least`."""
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
