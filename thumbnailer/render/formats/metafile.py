"""EMF and WMF, which LibreOffice sets on a page of their own shape."""

from dataclasses import replace

from ..errors import ErrorCode, RenderError
from ..toolkit.converting import convert
from ..toolkit.document import Document
from ..toolkit.picture import Picture
from .registry import FORMATS


def prepare(document: Document) -> Picture:
    extension = "emf" if document.head[40:44] == b" EMF" else "wmf"
    picture = FORMATS["pdf"].prepare(convert(document, extension, "pdf"))
    if picture.is_flat and not document.is_figure:
        raise RenderError(ErrorCode.EMPTY, "The metafile draws nothing.")
    return replace(picture, pages=None)
