"""Has a format's `render.js` open a document in this file's tab, and render its pages."""

from typing import NamedTuple

from PIL import Image
from pydantic import JsonValue

from ..messages import Opened, OpenInTab, Pixels, RenderInTab, TextLeftOut
from .handles import handle_for
from .input_file import InputFile
from .letters import BarePage, WithoutText, letters_from
from .page_image import PageImage, on_white

Hints = dict[str, JsonValue]
"""What a script must be told. They reach it as they are."""


class TabPage(NamedTuple):
    pixels: Pixels
    without_text: WithoutText


class TabDocument:
    def __init__(self, file: InputFile, script: str, hints: Hints, content: bytes = b"") -> None:
        """Open `content`, or the file itself if there is no content."""
        self._handle = handle_for(self)
        payload = content or file.payload()
        task = OpenInTab(script=script, handle=self._handle, hints=hints, payload=payload)
        self.opened = file.ask(task, Opened)

    def render(self, file: InputFile, number: int = 1) -> TabPage:
        def pixels(without: TextLeftOut | None) -> Pixels:
            size = file.render_size
            task = RenderInTab(handle=self._handle, page=number, size=size, without=without)
            return file.ask(task, Pixels)

        def without_text(without: TextLeftOut) -> BarePage:
            bare = pixels(without)
            image, letters = on_white(_image(bare)), letters_from(bare.letters)
            return BarePage(image, letters, bare.is_in_order, bare.has_unlisted_text)

        return TabPage(pixels(None), without_text)


def image_of(page: TabPage, *, is_transparent: bool = False) -> PageImage:
    image = _image(page.pixels) if is_transparent else on_white(_image(page.pixels))
    return PageImage(image, is_page=True, losses=page.pixels.losses, without_text=page.without_text)


def _image(pixels: Pixels) -> Image.Image:
    return Image.frombytes("RGBA", (pixels.width, pixels.height), pixels.payload)
