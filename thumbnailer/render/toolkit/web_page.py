"""Takes a screenshot of a web page, after inlining the pictures and styles that came with it."""

import base64
import html
import io
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from PIL import Image

from ..messages import Loss, Screenshot, TakeScreenshot
from .cover import Cover
from .input_file import InputFile

# These are in CSS pixels. A page that needs more width gets it, up to MAX_PAGE_WIDTH.
PAGE_WIDTH, MAX_PAGE_WIDTH, PAGE_HEIGHT = 800, 1400, 1035
# How many characters of the body to lay out. The first is quick, and nearly always fills the
# window. If it does not, we try the next.
BODY_LENGTHS = (200_000, 1_000_000, 5_000_000)
MAX_INLINED_BYTES = 2**25

SCRIPT = re.compile(r"<script\b.*?(</script\s*>|\Z)", re.IGNORECASE | re.DOTALL)
BODY = re.compile(r"<body\b|<table\b", re.IGNORECASE)
# This markup can be long but takes no room on the page, so it does not count towards the body's
# length.
BULK = re.compile(
    r";base64,[\w+/=\s]*|<style\b.*?(</style|\Z)|<!--.*?(-->|\Z)|<svg\b.*?(</svg|\Z)", re.I | re.S
)
REFERENCE = re.compile(
    r"""((?:\b(?:src|background|poster)|<link\b[^<>]{0,300}?\bhref)\s*=\s*["']?|url\(\s*["']?|@import\s*["'])([^"'()<>\s]+)""",
    re.IGNORECASE,
)


class Resource(NamedTuple):
    media_type: str
    content: bytes


class WebPage(NamedTuple):
    markup: str
    resources: Mapping[str, Resource] = {}
    """The keys are addresses, such as `cid:logo`."""
    address: str = ""


def take_screenshot(
    file: InputFile,
    page: WebPage,
    width: int = PAGE_WIDTH,
    height: int = PAGE_HEIGHT,
    max_width: int = MAX_PAGE_WIDTH,
) -> Cover:
    """Return the top of the page, as seen in a window of this size."""
    markup = SCRIPT.sub("", page.markup)
    for length in BODY_LENGTHS:
        excerpt = _start_of(markup, length)
        task = TakeScreenshot(
            payload=_Inliner(page.resources)
            .inlined(excerpt, page.address)
            .encode("utf-8-sig", "replace"),
            width=width,
            height=height,
            max_width=max(width, max_width),
            size=file.drawing_size + 1,
        )
        screenshot = file.ask(task, Screenshot)
        losses = screenshot.losses
        if screenshot.overflows or len(excerpt) == len(markup):
            break
    else:
        losses += (Loss(reason="limit", share=0),)
    image = Image.open(io.BytesIO(screenshot.payload), formats=["PNG"]).convert("RGB")
    # If the window is not a whole number of pixels, Chromium fills the last row and column from the
    # opposite edge, so we cut those off.
    image = image.crop((0, 0, max(1, image.width - 1), max(1, image.height - 1)))
    return Cover(image, is_page=True, losses=losses)


def is_enough_markup(start: str) -> bool:
    """Whether this start of a web page holds all that `take_screenshot` could use."""
    markup = SCRIPT.sub("", start)
    return len(_start_of(markup, BODY_LENGTHS[-1])) < len(markup)


def _start_of(markup: str, body_length: int) -> str:
    body_start = body.start() if (body := BODY.search(markup)) else 0
    end = body_start + body_length
    for bulk in BULK.finditer(markup, body_start):
        if bulk.start() > end:
            break
        end += len(bulk[0])
    return markup[:end]


class _Inliner:
    def __init__(self, resources: Mapping[str, Resource]) -> None:
        self._resources = {
            unquote(address).lower(): resource for address, resource in resources.items()
        }
        self._bytes_left = MAX_INLINED_BYTES

    def inlined(self, text: str, base: str, depth: int = 0) -> str:
        def replace(reference: re.Match[str]) -> str:
            link = html.unescape(reference[2])
            address = link if link.lower().startswith(("cid:", "data:")) else _joined(base, link)
            resource = self._resources.get(unquote(address[:2000]).lower())
            if not resource or depth > 2 or len(resource.content) > self._bytes_left:
                return reference[0]
            media_type, content = resource
            self._bytes_left -= len(content)
            if media_type == "text/css":
                content = self.inlined(content.decode("latin-1"), address, depth + 1).encode(
                    "latin-1"
                )
            media_type = re.sub(r"[^\w/+.-]", "", media_type, flags=re.ASCII)
            return f"{reference[1]}data:{media_type};base64,{base64.b64encode(content).decode()}"

        return REFERENCE.sub(replace, text) if self._resources else text


def _joined(base: str, link: str) -> str:
    try:
        return urljoin(base, link)
    except ValueError:
        return link
