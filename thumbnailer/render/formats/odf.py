"""OpenDocument, by the preview that it carries."""

from ..errors import ErrorCode, RenderError, encrypted
from ..toolkit.document import Document
from ..toolkit.picture import Picture
from .embedded import embedded_cover

MANIFEST, PREVIEW = "META-INF/manifest.xml", "Thumbnails/thumbnail.png"


def prepare(document: Document) -> Picture:
    package = document.zip
    if package.find(MANIFEST) and b"encryption-data" in package.read(MANIFEST):
        raise encrypted()
    if not package.find(PREVIEW):
        raise RenderError(ErrorCode.UNSUPPORTED, "The OpenDocument file carries no preview.")
    return embedded_cover(package.read(PREVIEW), document)
