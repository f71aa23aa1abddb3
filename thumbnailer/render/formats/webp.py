from ..toolkit import vips
from ..toolkit.document import Document
from ..toolkit.picture import Picture


def prepare(document: Document) -> Picture:
    return vips.read(document, "webpload")
