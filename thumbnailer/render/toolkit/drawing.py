"""Has a format's `draw.js` draw a page in this document's browser context."""

from collections.abc import Mapping

from PIL import Image
from pydantic import JsonValue

from ..errors import ErrorCode, RenderError, encrypted, internal, out_of_memory
from ..messages import Draw, Drawing, Refusal
from ..options import OVERSAMPLING
from .document import Document
from .picture import Picture

Refusals = Mapping[str, tuple[ErrorCode, str]]

REFUSALS: Refusals = {
    "encrypted": (ErrorCode.ENCRYPTED, encrypted().message),
    "corrupt": (ErrorCode.CORRUPT, "The file is damaged, or has content that cannot be read."),
    "unsupported": (ErrorCode.UNSUPPORTED, "The first page has content that cannot be drawn."),
    "too-complex": (ErrorCode.TOO_LARGE, "The first page is too large to draw."),
}


def draw_page(
    document: Document,
    script: str,
    content: bytes = b"",
    hints: dict[str, JsonValue] | None = None,
    refusals: Refusals = REFUSALS,
) -> Picture:
    """Draw `content`, or with none the document as it is."""
    size = document.size * OVERSAMPLING
    task = Draw(script=script, size=size, hints=hints or {}, payload=content)
    result = document.ask(task, Drawing, Refusal)
    if isinstance(result, Refusal):
        raise _explained(result, refusals, document)
    assert isinstance(result, Drawing)
    image = Image.frombytes("RGB", (result.width, result.height), result.payload, "raw", "RGBX")
    return Picture(image, result.pages, is_page=True, loss=result.loss)


def _explained(refusal: Refusal, refusals: Refusals, document: Document) -> RenderError:
    if refusal.reason == "memory":
        return out_of_memory(document.limits.max_memory_bytes, refusal.cause)
    if refusal.reason in refusals:
        return RenderError(*refusals[refusal.reason], cause=refusal.cause)
    return internal(refusal.cause)
