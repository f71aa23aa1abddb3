"""Answers one request from the service."""

import re
import traceback
from typing import BinaryIO

from PIL import Image

from ..errors import ErrorCode, RenderError, out_of_memory
from ..options import RenderOptions
from ..wire import Header
from .document import BrowserPlan, Document
from .encoding import encode, page_picture
from .formats import identify

ALLOCATION_FAILED = re.compile(
    "out of memory|insufficient memory|memory allocation|bad_alloc|no space for", re.IGNORECASE
)


def answer(
    request: Header, file: BinaryIO | None, payload: bytes, options: RenderOptions
) -> tuple[Header, bytes]:
    found = None
    try:
        if file is None:
            page = Image.frombytes(
                "RGB", (request["width"], request["height"]), payload, "raw", "RGBX"
            )
            return encode(page_picture(page, options.size))
        depth = request.get("depth", 0)
        omit = frozenset(request["omit"]) if "omit" in request else None
        document = Document(file, request["name"], options, options.size, depth, omit)
        found = identify(document)
        result = found.read(document)
        if isinstance(result, BrowserPlan):
            return vars(result) | {"format": found.name, "package": None}, result.package
        facts, webp = encode(result)
        return facts | {"format": found.name}, webp
    except Exception as error:
        refusal = _refusal(error, found.label if found else "file", options)
        return {
            "error": refusal.code,
            "message": refusal.message,
            "format": refusal.format or (found and found.name),
            "detail": refusal.detail[-4000:],
        }, b""


def _refusal(error: Exception, label: str, options: RenderOptions) -> RenderError:
    if isinstance(error, RenderError):
        return error
    if isinstance(error, MemoryError) or ALLOCATION_FAILED.search(str(error)):
        return out_of_memory(options.max_memory_bytes)
    # Decoders report damage with every kind of exception.
    message = f"The {label} is damaged or cut short."
    return RenderError(ErrorCode.CORRUPT, message, detail=traceback.format_exc())
