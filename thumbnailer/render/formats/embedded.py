"""Files inside other files, such as a preview, a book's cover or a slide's photo."""

from dataclasses import replace

from ..errors import Fault, RenderError
from ..toolkit.cover import Cover, on_white
from ..toolkit.damage import Damaged
from ..toolkit.input_file import InputFile
from .detection import identify


def read_figure(content: bytes, container: InputFile, size: int) -> Cover:
    return _read_image(replace(container.with_content(content), size=size, is_figure=True))


def _read_image(inner: InputFile) -> Cover:
    format = identify(inner)
    if format.family != "image":
        raise Damaged(f"a picture is really of the format {format.name}")
    return format.prepare(inner)


def read_attachment(content: bytes, name: str, container: InputFile) -> Cover:
    """Draw a file of any format, as the cover of the file that contains it."""
    inner = container.with_content(content, name)
    return identify(inner).prepare(inner)


def embedded_cover(content: bytes, container: InputFile) -> Cover:
    """Draw a picture that stands for its container's first page. Like a page, it lies on white."""
    return Cover(on_white(_read_image(container.with_content(content)).image), is_page=True)


def readable_picture(content: bytes, container: InputFile) -> Cover | None:
    """Return None for a picture that is damaged or unknown, where the cover can do without it."""
    try:
        return embedded_cover(content, container)
    except Damaged:
        return None
    except RenderError as error:
        if error.fault is not Fault.FILE:
            raise
        return None
