"""The whole length of web pages, one under another, cut between lines."""

import struct
from collections.abc import Sequence
from functools import partial
from itertools import islice

from PIL import Image

from ..messages import TextLeftOut
from .input_file import InputFile
from .letters import BarePage
from .page_image import PageImage
from .paging import MAX_PAGES, Section, Span, cut, down_then_across
from .web_page import PAGE_HEIGHT, PAGE_WIDTH, WebPage, WebView, Window

# Each page has a margin above and below, of this share of its height.
MARGIN = 0.025
WINDOW = Window(PAGE_WIDTH, round(PAGE_HEIGHT * (1 - 2 * MARGIN)))
BOX = struct.Struct("=4i")
SPACE_UNDER_HEADER = 18

Placed = list[tuple[WebView, int]]
"""Each web page, and how far down it starts."""


def web_pages(
    file: InputFile, page: WebPage, window: Window = WINDOW, header: WebPage | None = None
) -> Section:
    """A `header` is laid out apart from the page, whose styles could otherwise hide or forge it."""
    body = WebView(file, page, window)
    width, height = body.shown.width, body.shown.height
    views = [WebView(file, header, Window(width, height, width)), body] if header else [body]
    placed: Placed = []
    boxes: list[tuple[Span, Span]] = []
    for view in views:
        start = int(max((down[1] + SPACE_UNDER_HEADER for _, down in boxes), default=0))
        placed.append((view, start))
        boxes += [
            ((left, right), (start + top, start + bottom))
            for left, top, right, bottom in BOX.iter_unpack(view.shown.payload)
        ]
    bands = [
        (band, [down for across, down in boxes if _is_shown(across, band, width)])
        for band in islice(cut((across for across, _ in boxes), width), MAX_PAGES + 1)
    ]
    tiles, is_cut = down_then_across(bands, height)
    pages = [
        partial(_page, file, placed, int(min(across[0], body.shown.page_width - width)), down)
        for across, down in tiles or [((0, width), (0, height))]
    ]
    has_more = page.has_more or body.is_cut or body.shown.has_cut_frames
    return Section(pages, is_cut=is_cut or has_more)


def _is_shown(span: Span, band: Span, room: float) -> bool:
    if span[1] - span[0] > room:
        return span[0] < band[1] and span[1] > band[0]
    return band[0] <= span[0] and span[1] <= band[1]


def _page(file: InputFile, placed: Placed, left: int, down: Span, size: int) -> PageImage:
    window, top, bottom = placed[-1][0].shown, int(down[0]), int(down[1])
    size = file.afresh(size).render_size
    scale = size * (1 - 2 * MARGIN) / window.height
    strips: list[tuple[PageImage, int]] = []
    ends = [*(start for _, start in placed[1:]), bottom]
    for (view, start), end in zip(placed, ends, strict=True):
        if (height := round((min(end, bottom) - max(start, top)) * scale)) > 0:
            shot = view.screenshot(file, round(window.height * scale), left, max(0, top - start))
            strips.append((shot, min(height, shot.image.height)))
    return PageImage(
        _stacked([_top_of(shot.image, height) for shot, height in strips], size),
        is_page=True,
        losses=tuple(loss for shot, _ in strips for loss in shot.losses),
        engine="chromium",
        without_text=partial(_without_text, strips, size),
    )


def _without_text(strips: list[tuple[PageImage, int]], size: int, without: TextLeftOut) -> BarePage:
    """The strips take turns in the numbers of their runs."""
    images, letters, count, top = [], [], len(strips), round(size * MARGIN)
    has_unlisted_text = False
    for index, (shot, height) in enumerate(strips):
        assert shot.without_text
        bare = shot.without_text(
            "all" if without == "all" else [run // count for run in without if run % count == index]
        )
        images.append(_top_of(bare.image, height))
        letters += [
            letter.moved_down(top)._replace(run=letter.run * count + index)
            for letter in bare.letters
            if letter.ink[1] < height
        ]
        has_unlisted_text |= bare.has_unlisted_text
        top += height
    return BarePage(_stacked(images, size), letters, has_unlisted_text=has_unlisted_text)


def _top_of(image: Image.Image, height: int) -> Image.Image:
    return image.crop((0, 0, image.width, height))


def _stacked(strips: Sequence[Image.Image], height: int) -> Image.Image:
    """The margins have the colour of what they adjoin, so that a dark page stays dark."""
    width, top = strips[0].width, round(height * MARGIN)
    page = Image.new("RGB", (width, height), _colour_of_row(strips[-1], strips[-1].height - 1))
    page.paste(_colour_of_row(strips[0], 0), (0, 0, width, top))
    for strip in strips:
        page.paste(strip, (0, top))
        top += strip.height
    return page


def _colour_of_row(image: Image.Image, row: int) -> tuple[int, ...]:
    colours = image.crop((0, row, image.width, row + 1)).getcolors(image.width) or []
    _, colour = max(colours)
    assert isinstance(colour, tuple)
    return colour
