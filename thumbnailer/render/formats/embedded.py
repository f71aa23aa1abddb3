"""Files inside other files, such as a preview, a book's cover or a slide's photo."""

from dataclasses import replace

from ..toolkit.damage import Damaged
from ..toolkit.document import Document
from ..toolkit.picture import Picture, on_white
from .detection import identify


def read_figure(content: bytes, container: Document, size: int) -> Picture:
    return _read_image(replace(container.with_content(content), size=size, is_figure=True))


def _read_image(inner: Document) -> Picture:
    format = identify(inner)
    if format.family != "image":
        raise Damaged(f"a picture is really of the format {format.name}")
    return format.prepare(inner)


def read_attachment(content: bytes, name: str, container: Document) -> Picture:
    """A document of any format, which stands for its container."""
    inner = container.with_content(content, name)
    return identify(inner).prepare(inner)


def embedded_cover(content: bytes, container: Document) -> Picture:
    """A picture that stands for its container's first page, and so lies on white."""
    return Picture(on_white(_read_image(container.with_content(content)).image), is_page=True)
