from ..toolkit import pillow
from ..toolkit.document import Document
from ..toolkit.picture import Picture


def prepare(document: Document) -> Picture:
    return pillow.read(document, "ICO")
