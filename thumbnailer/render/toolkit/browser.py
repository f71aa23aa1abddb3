"""Has a format's `draw.js` draw a page in this file's browser context."""

from PIL import Image
from pydantic import JsonValue

from ..messages import Draw, Drawing
from .cover import Cover, on_white
from .input_file import InputFile


def draw_in_browser(
    file: InputFile, script: str, hints: dict[str, JsonValue], content: bytes = b""
) -> Drawing:
    """Draw `content`, or the file itself if there is no content."""
    if file.is_inner and not content:
        content = file.rewound().read()
    task = Draw(script=script, size=file.drawing_size, hints=hints, payload=content)
    return file.ask(task, Drawing)


def cover_of(drawing: Drawing, *, is_transparent: bool = False) -> Cover:
    image = Image.frombytes("RGBA", (drawing.width, drawing.height), drawing.payload)
    image = image if is_transparent else on_white(image)
    return Cover(image, pages=drawing.pages, is_page=True, losses=drawing.losses)
