import re

from ...errors import ErrorCode
from ...toolkit.document import Document
from ...toolkit.drawing import REFUSALS, draw_page
from ...toolkit.picture import Picture

AFTER_JUNK = re.compile(rb".{1,1024}%PDF-\d\.\d\s.{0,999}\d \d+ obj", re.DOTALL)
PDF_REFUSALS = {
    **REFUSALS,
    "no-pages": (ErrorCode.EMPTY, "The document has no pages."),
    "xfa": (ErrorCode.UNSUPPORTED, "Dynamic XFA forms are not supported."),
}


def recognises(document: Document) -> bool:
    """Readers accept a little junk before the signature, and mail gateways add some."""
    return bool(AFTER_JUNK.match(document.head))


def prepare(document: Document) -> Picture:
    return draw_page(document, "pdf", refusals=PDF_REFUSALS)
