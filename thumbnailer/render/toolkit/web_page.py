"""Shows a web page in the browser, after inlining the pictures and styles that came with it."""

import html
import io
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PIL import Image

from ..messages import Loss, Screenshot, ShowWebPage, TakeScreenshot, TextLeftOut, WebPageShown
from ..options import MAX_PREVIEW_SIZE
from .handles import handle_for
from .inlining import Inliner, Resource, without_scripts
from .input_file import InputFile
from .letters import BarePage, letters_from
from .page_image import PageImage

# These are in CSS pixels. A page that needs more width gets it, up to MAX_PAGE_WIDTH.
PAGE_WIDTH, MAX_PAGE_WIDTH, PAGE_HEIGHT = 800, 1400, 1035
MAX_BODY_LENGTH = 5_000_000
# How many characters of the body to lay out for a thumbnail. The first is quick, and nearly always
# fills the window. If it does not, we try the next.
BODY_LENGTHS = (200_000, 1_000_000, MAX_BODY_LENGTH)
PLAIN_TEXT = (
    "<div style=\"margin: 28px 4px; font: 17px/1.45 'Noto Sans', sans-serif; color: #1f2328; "
    'white-space: pre-wrap; overflow-wrap: anywhere">{}</div>'
)

# Our scripts cannot measure what is in a closed shadow root.
CLOSED_SHADOW = re.compile(r"(<template\s[^<>]*shadowrootmode=.?)closed")
BODY = re.compile(r"<body\b|<table\b", re.IGNORECASE)
# This markup can be long but takes no room on the page, so it does not count towards the body's
# length.
BULK = re.compile(
    r";base64,[\w+/=\s]*|<style\b.*?(</style|\Z)|<!--.*?(-->|\Z)|<svg\b.*?(</svg|\Z)", re.I | re.S
)


class WebPage(NamedTuple):
    markup: str
    resources: Mapping[str, Resource] = {}
    """The keys are addresses, such as `cid:logo`."""
    address: str = ""
    has_more: bool = False
    """The file has more than this markup."""


def plain_page(text: str) -> WebPage:
    return WebPage(f'<!doctype html><body style="margin: 0 32px">{plain_block(text)}')


def plain_block(text: str) -> str:
    return PLAIN_TEXT.format(html.escape(text.strip()))


class Window(NamedTuple):
    """Its lengths are in CSS pixels."""

    width: int = PAGE_WIDTH
    height: int = PAGE_HEIGHT
    max_width: int = MAX_PAGE_WIDTH
    fits_pictures: bool = False


class WebView:
    """A web page that the tab has laid out, or as much of its body as `length` allows."""

    def __init__(
        self,
        file: InputFile,
        page: WebPage,
        window: Window,
        length: int = MAX_BODY_LENGTH,
        *,
        is_whole: bool = True,
    ) -> None:
        self._handle = handle_for(self)
        markup = CLOSED_SHADOW.sub(r"\1open", without_scripts(page.markup))
        excerpt = _start_of(markup, length)
        inlined = Inliner(page.resources).page(excerpt, page.address)
        task = ShowWebPage(
            payload=inlined.encode("utf-8-sig", "replace"),
            handle=self._handle,
            is_whole=is_whole,
            **window._replace(max_width=max(window.width, window.max_width))._asdict(),
        )
        self.shown = file.ask(task, WebPageShown)
        self.is_cut = len(excerpt) < len(markup)

    def screenshot(self, file: InputFile, size: int, left: int = 0, top: int = 0) -> PageImage:
        shoot = partial(self._shoot, file, min(size, MAX_PREVIEW_SIZE) + 1, left, top)
        whole, losses = shoot(None)
        return PageImage(
            whole.image, is_page=True, losses=losses, without_text=lambda runs: shoot(runs)[0]
        )

    def _shoot(
        self, file: InputFile, size: int, left: int, top: int, without: TextLeftOut | None
    ) -> tuple[BarePage, tuple[Loss, ...]]:
        task = TakeScreenshot(handle=self._handle, left=left, top=top, size=size, without=without)
        screenshot = file.ask(task, Screenshot)
        image = Image.open(io.BytesIO(screenshot.payload), formats=["PNG"]).convert("RGB")
        # If the window is not a whole number of pixels, Chromium fills the last row and column from
        # the opposite edge, so we cut those off.
        image = image.crop((0, 0, max(1, image.width - 1), max(1, image.height - 1)))
        letters = letters_from(screenshot.letters)
        bare = BarePage(image, letters, has_unlisted_text=screenshot.has_unlisted_text)
        return bare, screenshot.losses


def take_screenshot(file: InputFile, page: WebPage, window: Window) -> PageImage:
    """Return the start of the page, laying out no more of it than fills the window."""
    for length in BODY_LENGTHS:
        view = WebView(file, page, window, length, is_whole=False)
        if view.shown.page_height > view.shown.height or not view.is_cut:
            return view.screenshot(file, file.render_size)
    rendered = view.screenshot(file, file.render_size)
    return replace(rendered, losses=(*rendered.losses, Loss(reason="limit", share=0)))


def is_enough_markup(start: str) -> bool:
    """Whether this start of a web page holds all that we would lay out."""
    markup = without_scripts(start)
    return len(_start_of(markup, MAX_BODY_LENGTH)) < len(markup)


def _start_of(markup: str, body_length: int) -> str:
    body_start = body.start() if (body := BODY.search(markup)) else 0
    end = body_start + body_length
    for bulk in BULK.finditer(markup, body_start):
        if bulk.start() > end:
            break
        end += len(bulk[0])
    return markup[:end]
