"""Pages, Keynote and Numbers, by the preview that each carries."""

import re
from dataclasses import replace

from ..errors import ErrorCode, RenderError, encrypted
from ..toolkit.document import Document
from ..toolkit.picture import Picture
from .embedded import embedded_cover, read_attachment

# A document that was a folder on the Mac has that folder inside the ZIP.
FOLDER = r"([^/]+\.(?:pages|key|numbers)/|)"
INDEX = re.compile(
    FOLDER + r"(Index/Document\.iwa|(Metadata/B|b)uildVersionHistory\.plist|index\.apxl(\.gz)?)"
)
BEST_FIRST = ("preview.jpg", "QuickLook/Preview.pdf", "QuickLook/Thumbnail.jpg", "preview-web.jpg")


def recognises(document: Document) -> bool:
    return document.is_zip and _folder(document) is not None


def prepare(document: Document) -> Picture:
    folder = _folder(document) or ""
    if document.zip.find(f"{folder}.iwph") or document.zip.find(f"{folder}.iwpv2"):
        raise encrypted()
    for name in filter(document.zip.find, (folder + it for it in BEST_FIRST)):
        content = document.zip.read(name)
        if name.endswith(".pdf"):
            return replace(read_attachment(content, name, document), pages=None)
        return embedded_cover(content, document)
    raise RenderError(ErrorCode.UNSUPPORTED, "The iWork file carries no preview.")


def _folder(document: Document) -> str | None:
    found = (INDEX.fullmatch(entry.filename) for entry in document.zip.entries)
    return next((each[1] for each in found if each), None)
