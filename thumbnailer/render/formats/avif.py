from ..toolkit import pillow, vips
from ..toolkit.damage import Damaged
from ..toolkit.document import Document
from ..toolkit.picture import Picture


def prepare(document: Document) -> Picture:
    try:
        return vips.read(document, "heifload")
    except Damaged:  # or animated
        return pillow.read(document, "AVIF")
