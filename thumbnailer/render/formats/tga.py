import re

from ..toolkit import pillow
from ..toolkit.document import Document
from ..toolkit.picture import Picture

HEADER = re.compile(rb".[\x00\x01][\x01-\x03\x09-\x0b]", re.DOTALL)
FOOTER = b"TRUEVISION-XFILE.\0"


def recognises(document: Document) -> bool:
    """Its header is too plain to go by, and old files have no footer."""
    is_candidate = bool(HEADER.match(document.head))
    return is_candidate and (document.extension == ".tga" or document.tail(len(FOOTER)) == FOOTER)


def prepare(document: Document) -> Picture:
    return pillow.read(document, "TGA")
