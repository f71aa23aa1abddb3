"""With a password, a package is kept whole inside an OLE file, which hides even its kind."""

from ...errors import encrypted
from ...toolkit.document import Document
from ...toolkit.picture import Picture


def prepare(document: Document) -> Picture:
    raise encrypted()
