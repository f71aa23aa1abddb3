"""A sheet of paper to draw shapes and text on, in units that are the same at every size."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from html import escape, unescape

import pyvips
from PIL import Image, ImageDraw

from ..messages import TextLeftOut
from .letters import BarePage, Box, Letter
from .page_image import PageImage, from_vips

PORTRAIT = (396, 512)
LANDSCAPE = (512, 384)
SANS = "Noto Sans, sans-serif"
MONO = "Noto Sans Mono, monospace"
INK = "#1f2328"
FAINT_INK = "#6a737d"
# Pillow draws hard edges, so curves are drawn this many times larger, then reduced.
SMOOTHING = 4
# This is more than a page holds.
MAX_LETTERS = 3000
LINE_HEIGHT = 1.35
TAG = re.compile(r"<[^>]*>")
MARKUP = re.compile(r"(<[^>]*>)|&[^;]*;|.", re.DOTALL)

# Pango cannot show these, and direction overrides can disguise what a name says.
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff\ufeff\ufffe\uffff]")


def printable(text: str) -> str:
    text = re.sub(r"\r+\n|[\r\f\u2028\u2029]", "\n", text)
    return unicodedata.normalize("NFC", UNPRINTABLE.sub("", text).replace("\xa0", " "))


def one_line(text: str) -> str:
    return " ".join(printable(text[:1000]).split())[:150]


def span(text: str, colour: str = INK, *, bold: bool = False) -> str:
    """Return Pango markup that shows `text` literally. Users' text must enter markup only through
    here.
    """
    weight = "bold" if bold else "normal"
    return f'<span foreground="{colour}" weight="{weight}">{escape(text, quote=False)}</span>'


def _render_text(markup: str, most: int, **layout: object) -> pyvips.Image | None:
    try:
        start = _start_of(markup, most)
        return pyvips.Image.text(start, dpi=72, rgba=True, **layout) if start else None
    except pyvips.Error as error:
        if "too big" in str(error):  # The letters are so wide that far fewer of them fill a page.
            return _render_text(markup, most // 4, **layout)
        if "no text to render" in str(error):
            return None
        raise


def _start_of(markup: str, letters: int) -> str:
    """Cut markup to this many letters, keeping all its tags."""
    count = itertools.count()
    return MARKUP.sub(lambda piece: piece[0] if piece[1] or next(count) < letters else "", markup)


@dataclass(frozen=True)
class TextImage:
    """Markup that has been laid out and drawn, ready to be put on paper."""

    ink: Image.Image
    box: Box = (0, 0, 0, 0)
    """Where the ink lies, from the top left of the first line."""
    text: str = ""
    """It is empty unless the ink is all of one line."""
    size: float = 0
    """That of its type, in pixels."""

    @property
    def width(self) -> float:
        return self.box[2]

    def squeezed_to(self, width: float) -> "TextImage":
        if self.width <= width:
            return self
        left, top, _, bottom = self.box
        share = width / self.width
        ink = self.ink.resize((max(1, round(self.ink.width * share)), self.ink.height))
        return replace(self, ink=ink, box=(left * share, top, width, bottom))


class Paper:
    def __init__(self, shape: tuple[int, int], size: int, colour: str = "white") -> None:
        self.width, self.height = shape
        self.scale = max(1, size / max(shape))
        self.image = Image.new("RGB", (self._pixels(self.width), self._pixels(self.height)), colour)
        self._written: list[tuple[Letter, Image.Image]] = []
        """Each line that is whole, and what was under it."""

    def typeset(self, markup: str, family: str, size: float, *, wrap_at: int = 0) -> TextImage:
        wrapping = {"width": self._pixels(wrap_at), "wrap": "word-char"} if wrap_at else {}
        text = _render_text(markup, MAX_LETTERS, font=f"{family} {size * self.scale:g}", **wrapping)
        if text is None:
            return TextImage(Image.new("RGBA", (0, 0)))
        left, top, width, height = (
            pixels / self.scale for pixels in (text.xoffset, text.yoffset, text.width, text.height)
        )
        words = unescape(TAG.sub("", markup))
        is_one_line = not wrap_at and "\n" not in words and len(words) <= MAX_LETTERS
        box = left, top, left + width, top + height
        return TextImage(from_vips(text), box, words.strip() * is_one_line, size * self.scale)

    def write(self, text_image: TextImage, x: float, y: float, right: float, bottom: float) -> None:
        """Put the text at x, y, and clip it at `right` and `bottom`."""
        x, y, right, bottom = self._box(
            (x + text_image.box[0], y + text_image.box[1], right, bottom)
        )
        ink = text_image.ink
        visible = max(0, min(ink.width, right - x)), max(0, min(ink.height, bottom - y))
        if text_image.text and visible == ink.size:
            inked = x, y, x + ink.width, y + ink.height
            # A line of small letters or of dashes is as high as any other.
            line_top = y - text_image.box[1] * self.scale
            box = x, line_top, inked[2], max(inked[3], line_top + LINE_HEIGHT * text_image.size)
            letter = Letter(text_image.text, len(self._written), box, inked, True, is_rough=True)
            self._written.append((letter, self.image.crop(inked)))
        ink = ink.crop((0, 0, *visible))
        self.image.paste(ink, (x, y), ink)

    def rectangle(self, box: Box, colour: str) -> None:
        self.image.paste(colour, self._box(box))

    def rounded(self, box: Box, radius: float, colour: str) -> None:
        def shape(pen: ImageDraw.ImageDraw, width: int, height: int) -> None:
            pen.rounded_rectangle((0, 0, width, height), radius * self.scale * SMOOTHING, 255)

        self._smoothly(box, colour, shape)

    def polygon(self, box: Box, corners: Sequence[tuple[float, float]], colour: str) -> None:
        """The corners are given as shares of the box."""

        def shape(pen: ImageDraw.ImageDraw, width: int, height: int) -> None:
            pen.polygon([(x * width, y * height) for x, y in corners], 255)

        self._smoothly(box, colour, shape)

    def paste(self, image: Image.Image, box: Box) -> None:
        left, top, right, bottom = self._box(box)
        fitted = image.resize((right - left, bottom - top), Image.Resampling.HAMMING)
        self.image.paste(fitted, (left, top))

    def finished(self) -> PageImage:
        return PageImage(self.image, is_page=True, without_text=self._without_text)

    def _without_text(self, without: TextLeftOut) -> BarePage:
        bare = self.image.copy()
        for letter, under in reversed(self._written):
            if without == "all" or letter.run in without:
                bare.paste(under, (int(letter.ink[0]), int(letter.ink[1])))
        return BarePage(bare, [letter for letter, _ in self._written])

    def _smoothly(
        self, box: Box, colour: str, shape: Callable[[ImageDraw.ImageDraw, int, int], None]
    ) -> None:
        left, top, right, bottom = self._box(box)
        mask = Image.new("L", ((right - left) * SMOOTHING, (bottom - top) * SMOOTHING))
        shape(ImageDraw.Draw(mask), mask.width - 1, mask.height - 1)
        self.image.paste(colour, (left, top), mask.reduce(SMOOTHING))

    def _pixels(self, length: float) -> int:
        return round(length * self.scale)

    def _box(self, box: Box) -> tuple[int, int, int, int]:
        left, top, right, bottom = map(self._pixels, box)
        return left, top, right, bottom
