"""A sheet of paper to draw shapes and text on, at twice the largest thumbnail's size."""

import re
import unicodedata
from html import escape

import pyvips
from PIL import Image, ImageDraw

from .picture import Picture, from_vips

PORTRAIT = (396, 512)
LANDSCAPE = (512, 384)
SANS = "Noto Sans, sans-serif"
MONO = "Noto Sans Mono, monospace"
INK = "#1f2328"
FAINT_INK = "#6a737d"

# Pango cannot show these, and direction overrides can disguise what a name says.
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff\ufeff\ufffe\uffff]")


def printable(text: str) -> str:
    text = re.sub(r"\r+\n|[\r\f\u2028\u2029]", "\n", text)
    return unicodedata.normalize("NFC", UNPRINTABLE.sub("", text).replace("\xa0", " "))


def span(text: str, colour: str = INK, *, bold: bool = False) -> str:
    """Pango markup that shows `text` literally. The only way that users' text enters markup."""
    weight = "bold" if bold else "normal"
    return f'<span foreground="{colour}" weight="{weight}">{escape(text, quote=False)}</span>'


class Lettering:
    """Markup, set in type."""

    def __init__(self, markup: str, family: str, size: float, *, wrap_at: int = 0) -> None:
        self.ink = Image.new("RGBA", (0, 0))
        self.left = self.top = 0
        if not markup:
            return
        wrapping = {"width": wrap_at, "wrap": "word-char"} if wrap_at else {}
        try:
            text = pyvips.Image.text(markup, font=f"{family} {size}", dpi=72, rgba=True, **wrapping)
        except pyvips.Error as error:
            if "no text to render" not in str(error):
                raise
            return
        self.ink = from_vips(text)
        self.left, self.top = text.xoffset, text.yoffset

    @property
    def width(self) -> int:
        return self.left + self.ink.width


class Paper:
    def __init__(self, size: tuple[int, int]) -> None:
        self.width, self.height = size
        self._image = Image.new("RGB", size, "white")
        self.shapes = ImageDraw.Draw(self._image)

    def write(self, lettering: Lettering, x: int, y: int, right: int, bottom: int) -> None:
        """Put lettering at x, y, and clip it at `right` and `bottom`."""
        x, y = x + lettering.left, y + lettering.top
        ink = lettering.ink
        visible = max(0, min(ink.width, right - x)), max(0, min(ink.height, bottom - y))
        ink = ink.crop((0, 0, *visible))
        self._image.paste(ink, (x, y), ink)

    def picture(self) -> Picture:
        return Picture(self._image, is_page=True)
