"""Sketch, by the preview that it carries."""

from ..errors import ErrorCode, RenderError
from ..toolkit.document import Document
from ..toolkit.picture import Picture
from .embedded import embedded_cover

PREVIEW = "previews/preview.png"


def prepare(document: Document) -> Picture:
    if not document.zip.find(PREVIEW):
        raise RenderError(ErrorCode.UNSUPPORTED, "The Sketch file carries no preview.")
    return embedded_cover(document.zip.read(PREVIEW), document)
