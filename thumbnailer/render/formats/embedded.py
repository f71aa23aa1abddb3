"""Pictures inside other files, such as a preview, a book's cover or a slide's photo."""

from PIL import Image

from ..toolkit.damage import Damaged
from ..toolkit.document import Document
from ..toolkit.picture import Picture
from .detection import identify


def read_embedded(content: bytes, container: Document, size: int | None = None) -> Picture:
    inner = container.inner(content, size)
    format = identify(inner)
    if format.family != "image":
        raise Damaged(f"a picture is really of the format {format.name}")
    return format.prepare(inner)


def embedded_cover(content: bytes, container: Document) -> Picture:
    """A picture that stands for its container's first page, and so lies on white."""
    image = read_embedded(content, container).image
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image if image.mode == "RGBA" else None)
    return Picture(page, is_page=True)
