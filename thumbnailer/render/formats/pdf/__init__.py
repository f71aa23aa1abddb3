"""PDF, drawn by PDFium. The decoder reads its structure only where PDFium cannot be asked."""

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import JsonValue

from ...errors import ErrorCode, RenderError
from ...messages import Loss
from ...toolkit.document import Document
from ...toolkit.drawing import REFUSALS, Refused, draw_page
from ...toolkit.picture import MAX_RATIO, START_RATIO, Picture
from ..embedded import read_attachment

if TYPE_CHECKING:
    from .structure import Structure

HEADER = re.compile(rb"%PDF-\d\.\d")
OBJECT = re.compile(rb"\d+\s+\d+\s+obj\b")
ENDING = re.compile(rb"startxref\s+\d+\s+%%EOF[\s\0]*\Z")
BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]")
# Mail gateways and download scripts put their own output first, and readers forgive it.
MAX_JUNK_BYTES = 2**17
PDF_REFUSALS = {
    **REFUSALS,
    "no-pages": (ErrorCode.EMPTY, "The document has no pages."),
    "xfa": (ErrorCode.UNSUPPORTED, "Dynamic XFA forms are not supported."),
    "attachments": (ErrorCode.UNSUPPORTED, "The portfolio holds no document that can be drawn."),
}


def recognises(document: Document) -> bool:
    """Whether a header that no object follows at once is a PDF's, or only quoted."""
    start = document.rewound().read(MAX_JUNK_BYTES)
    if start.startswith(b"%PDF-") and b"\n" not in start.strip():
        return True  # and cut short
    if not (header := HEADER.search(start)):
        return False
    is_named_so = document.extension == ".pdf"
    if not OBJECT.search(start, header.end()):
        return is_named_so and not header.start()
    is_binary = document.text is None or BINARY.search(start, header.end())
    ending = document.tail(2048)
    return bool(is_named_so or ENDING.search(ending) or (is_binary and b"%%EOF" in ending))


def prepare(document: Document) -> Picture:
    header = HEADER.search(document.rewound().read(MAX_JUNK_BYTES))
    hints: dict[str, JsonValue] = {
        "start": header.start() if header else 0,
        "maxRatio": None if document.is_figure else MAX_RATIO,
        "startRatio": START_RATIO,
        "withoutPaper": document.is_figure,
    }
    draw = partial(
        draw_page, document, "pdf", b"", refusals=PDF_REFUSALS, is_transparent=document.is_figure
    )
    try:
        picture = draw(hints | {"reportsAttachments": True})
    except Refused as refusal:
        if refusal.reason != "attachments":
            raise
        picture = _portfolio_cover(document, refusal) or draw(hints)
    if picture.is_flat and _structure(document).has_damaged_first_page():
        picture.loss = Loss(share=1, why="damage")
    return picture


def _portfolio_cover(document: Document, refusal: RenderError) -> Picture | None:
    """A portfolio's own page only says to get another reader, so show its first document."""
    structure = _structure(document)
    if structure.wraps_encrypted_file():
        raise RenderError(ErrorCode.ENCRYPTED, "The file is protected by rights management.")
    if not structure.is_portfolio():
        return None
    if document.is_inner or not (first := structure.first_document()):
        raise refusal
    return replace(read_attachment(*first, document), pages=None)


def _structure(document: Document) -> "Structure":
    from .structure import Structure  # few files need it, and it is slow to import

    return Structure(document.rewound())
