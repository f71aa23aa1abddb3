from ..toolkit import pillow
from ..toolkit.document import Document
from ..toolkit.picture import Picture

FOOTER = b"TRUEVISION-XFILE.\0"


def recognises(document: Document) -> bool:
    """Its header is too plain to go by, and old files have no footer."""
    return document.extension == ".tga" or document.tail(len(FOOTER)) == FOOTER


def prepare(document: Document) -> Picture:
    return pillow.read(document, "TGA")
