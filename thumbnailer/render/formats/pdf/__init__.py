"""PDF, rendered by PDFium. The decoder reads its structure only for what PDFium does not report."""

import re
from functools import cache, partial
from typing import TYPE_CHECKING

from ...errors import ErrorCode, RenderError
from ...messages import Loss
from ...toolkit.browser import Hints, TabDocument, image_of
from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.page_image import MAX_RATIO, START_RATIO, PageImage
from ..carried import xmp_thumbnail
from ..detection import identify
from ..embedded import embedded_image

if TYPE_CHECKING:
    from .structure import PdfStructure

HEADER = re.compile(rb"%PDF-\d\.\d")
OBJECT = re.compile(rb"\d+\s+\d+\s+obj\b")
ENDING = re.compile(rb"startxref\s+\d+\s+%%EOF[\s\0]*\Z")
BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]")
# In every language, Illustrator's notice names the program and PDF in its first sentence.
ILLUSTRATOR_NOTICE = re.compile(r".{0,60}Adobe.{0,4}Illustrator.{0,80}PDF", re.DOTALL)
# Mail gateways and download scripts put their own output before the PDF. Readers skip it, so we do
# too.
MAX_JUNK_BYTES = 2**17


def recognises(file: InputFile) -> bool:
    """Decide whether a PDF header in an unusual place starts a real PDF, or is quoted in text."""
    start = file.rewound().read(MAX_JUNK_BYTES)
    if start.startswith(b"%PDF-") and b"\n" not in start.strip():
        return True  # It is a PDF that was cut short in its first line.
    if not (header := HEADER.search(start)):
        return False
    is_named_so = file.extension == ".pdf"
    if not OBJECT.search(start, header.end()):
        return is_named_so and not header.start()
    is_binary = file.text is None or BINARY.search(start, header.end())
    ending = file.tail(2048)
    return bool(is_named_so or ENDING.search(ending) or (is_binary and b"%%EOF" in ending))


def open(file: InputFile) -> Document:
    in_tab = TabDocument(file, "pdf", _hints(file))
    if in_tab.opened.has_attachments and (inner := _portfolio_document(file, _structure(file))):
        return identify(inner).open(inner)
    return PdfDocument(file, in_tab)


class PdfDocument(Document):
    def __init__(self, file: InputFile, in_tab: TabDocument) -> None:
        super().__init__(file, in_tab.opened.pages)
        self._in_tab = in_tab
        self._structure = cache(partial(_structure, file))

    def render(self, file: InputFile, number: int) -> PageImage:
        page = self._in_tab.render(file, number)
        is_notice = ILLUSTRATOR_NOTICE.match(page.pixels.text)
        if is_notice and (xmp := self._structure().illustrator_xmp()) is not None:
            return _illustrator_thumbnail(file, xmp, number)
        rendered = image_of(page, is_transparent=file.is_figure)
        if rendered.is_flat and self._structure().has_damaged_page(number):
            rendered.losses = (Loss(share=1, reason="damage"),)
        return rendered


def _hints(file: InputFile) -> Hints:
    start = file.rewound().read(MAX_JUNK_BYTES)
    header = HEADER.search(start)
    return {
        "start": header.start() if header else 0,
        "maxRatio": None if file.is_figure else MAX_RATIO,
        "startRatio": START_RATIO,
        "withoutPaper": file.is_figure,
        "wantsText": b"Illustrator" in start,
    }


def _portfolio_document(file: InputFile, structure: "PdfStructure") -> InputFile | None:
    """A portfolio's own page only says to get another reader, so we show its first document."""
    if structure.wraps_encrypted_file():
        raise RenderError(ErrorCode.ENCRYPTED, "The file is protected by rights management.")
    if not structure.is_portfolio():
        return None
    if file.is_inner or not (first := structure.first_document()):
        message = "The portfolio holds no document that can be rendered."
        raise RenderError(ErrorCode.UNSUPPORTED, message)
    return file.with_content(*first)


def _illustrator_thumbnail(file: InputFile, xmp: bytes, number: int) -> PageImage:
    """Saved without "PDF compatibility", the artwork is in a private stream that we cannot read."""
    for thumbnail in xmp_thumbnail(xmp) if number == 1 else ():
        return embedded_image(thumbnail, file)
    message = "The Illustrator file was saved without PDF content, and carries no thumbnail"
    raise RenderError(ErrorCode.UNSUPPORTED, message + ("." if number == 1 else " of this page."))


def _structure(file: InputFile) -> "PdfStructure":
    from .structure import PdfStructure  # Few files need this module, and it is slow to import.

    return PdfStructure(file.rewound())
