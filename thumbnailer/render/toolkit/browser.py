"""Has a format's `draw.js` draw a page in this file's browser context."""

from PIL import Image
from pydantic import JsonValue

from ..messages import Draw, Drawing, Keep, Kept
from .cover import Cover, on_white
from .input_file import InputFile
from .pages import new_handle


def draw_in_browser(
    file: InputFile, script: str, hints: dict[str, JsonValue], content: bytes = b""
) -> Drawing:
    """Draw `content`, or the file itself if there is no content."""
    payload = content or file.payload()
    task = Draw(script=script, size=file.drawing_size, hints=hints, payload=payload)
    return file.ask(task, Drawing)


class KeptDocument:
    """A document that the browser parses once, and then draws pages of."""

    def __init__(self, script: str) -> None:
        self._script = script
        self._handle = new_handle()

    def open(self, file: InputFile, hints: dict[str, JsonValue], content: bytes = b"") -> Kept:
        """Open `content`, or the file itself, in place of whatever was open."""
        payload = content or file.payload()
        task = Keep(script=self._script, handle=self._handle, hints=hints, payload=payload)
        return file.ask(task, Kept)

    def draw(
        self,
        file: InputFile,
        hints: dict[str, JsonValue],
        next_hints: dict[str, JsonValue] | None = None,
    ) -> Drawing:
        task = Draw(
            script=self._script,
            handle=self._handle,
            size=file.drawing_size,
            hints=hints,
            next_hints=next_hints,
        )
        return file.ask(task, Drawing)


def cover_of(drawing: Drawing, *, is_transparent: bool = False) -> Cover:
    image = Image.frombytes("RGBA", (drawing.width, drawing.height), drawing.payload)
    image = image if is_transparent else on_white(image)
    return Cover(image, pages=drawing.pages, is_page=True, losses=drawing.losses)
