"""What a format returns."""

from dataclasses import dataclass

import pyvips
from PIL import Image

from ..messages import Cover, Loss

# Levels of grey from the background that count as a mark, on a page that has lost something.
INK_CONTRAST = 12


@dataclass
class Picture:
    image: Image.Image
    """RGB or RGBA, in sRGB, upright. If it is larger than wanted, it is reduced."""
    pages: int | None = None
    is_page: bool = False
    loss: Loss | None = None
    has_content: bool = False

    def measured(self) -> Cover:
        ink, is_white = 1.0, False
        if self.loss or self.has_content:
            counts = self.image.convert("L").histogram()
            background = max(range(256), key=counts.__getitem__)
            contrast = INK_CONTRAST if self.loss else 0
            plain = sum(counts[max(0, background - contrast) : background + contrast + 1])
            ink, is_white = 1 - plain / sum(counts), background == 255
        return Cover(
            pages=self.pages,
            loss=self.loss,
            has_content=self.has_content,
            ink=ink,
            is_white=is_white,
        )


def from_vips(image: pyvips.Image) -> Image.Image:
    mode = "RGBA" if image.bands == 4 else "RGB"
    return Image.frombytes(mode, (image.width, image.height), image.write_to_memory())


def to_vips(image: Image.Image) -> pyvips.Image:
    bands = len(image.getbands())
    return pyvips.Image.new_from_memory(image.tobytes(), *image.size, bands, "uchar")
