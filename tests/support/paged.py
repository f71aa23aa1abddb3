"""Documents of several pages, each known by its colour. What must not show is magenta."""

import io
from functools import lru_cache
from typing import NamedTuple

import pptx
from PIL import Image, TiffImagePlugin
from pptx.dml.color import RGBColor
from reportlab.pdfgen.canvas import Canvas

from thumbnailer.render import RenderError

from . import office
from .documents import written
from .pictures import BLUE, GREEN, MAGENTA, RED, share_of

COLOURS = [RED, GREEN, BLUE]
PAGE_BREAK = office.in_run('<w:br w:type="page"/>')


def as_hex(colour):
    return "{:02X}{:02X}{:02X}".format(*colour)


def colours_in(picture):
    return [colour for colour in (*COLOURS, MAGENTA) if share_of(picture, colour) > 0.003]


async def outcome(call):
    """What a call returns, or the error that it raises."""
    try:
        return await call
    except RenderError as error:
        return error


async def every_page(renderer, content):
    async with renderer.open(content) as document:
        numbers = range(1, await document.count() + 1)
        return [await outcome(document.page(number, 256)) for number in numbers]


def pdf(colours=COLOURS):
    canvas = Canvas(buffer := io.BytesIO(), (200, 200))
    for colour in colours:
        canvas.setFillColor(f"#{as_hex(colour)}")
        canvas.rect(0, 0, 200, 200, fill=1)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def word_page(colour):
    """It also has hidden text."""
    hidden = office.blocks(office.MAGENTA_HEX).replace("<w:rPr>", "<w:rPr><w:vanish/>")
    return office.blocks(as_hex(colour)) + hidden


def word(colours=COLOURS):
    return office.word(PAGE_BREAK.join(map(word_page, colours)))


def deck(colours=COLOURS):
    """A hidden slide comes before each visible one, which has a hidden shape and a note."""
    slides = pptx.Presentation()
    for colour in (each for shown in colours for each in (MAGENTA, shown)):
        slide = slides.slides.add_slide(slides.slide_layouts[6])
        slide.element.set("show", "0" if colour == MAGENTA else "1")
        slide.notes_slide.notes_text_frame.text = "A note"
        for fill in colour, MAGENTA:
            shape = slide.shapes.add_shape(1, 0, 0, 4_000_000, 4_000_000)
            shape.fill.solid()
            shape.fill.fore_color.rgb = RGBColor(*fill)
            shape.line.fill.background()
        shape.element[0][0].set("hidden", "1")
    return written(slides)


def workbook(colours=COLOURS):
    """A hidden sheet and an empty one follow each that is shown, which has a hidden row."""

    def fill(book):
        for colour in colours:
            shown, hidden, _ = (book.add_worksheet() for _ in range(3))
            for row in range(6):
                shown.write(row, 0, "a", office.filled(book, colour if row else MAGENTA))
                hidden.write(row, 0, "a", office.filled(book, MAGENTA))
            shown.set_row(0, options={"hidden": True})
            hidden.hide()

    return office.workbook(fill)


def tiff(colours=COLOURS, is_copy_first=False):
    """Each page has a reduced copy."""
    with TiffImagePlugin.AppendingTiffWriter(buffer := io.BytesIO()) as writer:
        for colour in colours:
            images = [(colour, 64, 0), (MAGENTA, 20, 1)]
            for fill, side, is_reduced in images[:: -1 if is_copy_first else 1]:
                Image.new("RGB", (side, side), fill).save(
                    writer, "TIFF", tiffinfo={254: is_reduced}
                )
                writer.newFrame()
    return buffer.getvalue()


class Read(NamedTuple):
    pages: list
    outline: list
    is_incomplete: bool

    def areas_of(self, colour):
        """How many pixels of exactly this colour each page has."""
        return [pixels_by_colour(page.data).get(colour, 0) for page in self.pages]

    def shows(self, colour):
        return any(self.areas_of(colour))


@lru_cache(maxsize=64)
def pixels_by_colour(png):
    return {colour: count for count, colour in Image.open(io.BytesIO(png)).getcolors(2**22)}


async def read_through(renderer, content, name="", size=1024):
    async with renderer.open(content, name) as document:
        numbers = range(1, await document.count() + 1)
        pages = [await document.page(number, size, "png") for number in numbers]
        return Read(pages, await document.outline(), await document.is_incomplete())
