from ..errors import ErrorCode, RenderError
from ..toolkit import pillow
from ..toolkit.document import Document
from ..toolkit.picture import Picture

VERSION_AT, DEPTH_AT, HEADER_BYTES = 5, 23, 26


def prepare(document: Document) -> Picture:
    head = document.head
    if len(head) > HEADER_BYTES and (head[VERSION_AT] != 1 or head[DEPTH_AT] > 8):
        message = "Photoshop files are supported only as PSD with 8 bits a channel."
        raise RenderError(ErrorCode.UNSUPPORTED, message)
    return pillow.read(document, "PSD")
