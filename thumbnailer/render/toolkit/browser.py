"""Has a format's `draw.js` draw a page in this document's browser context."""

from collections.abc import Mapping

from PIL import Image
from pydantic import JsonValue

from ..errors import ErrorCode, RenderError, encrypted, internal, out_of_memory
from ..messages import Draw, Drawing, Refusal
from .cover import Cover, on_white
from .input_file import InputFile

Refusals = Mapping[str, tuple[ErrorCode, str]]

REFUSALS: Refusals = {
    "encrypted": (ErrorCode.ENCRYPTED, encrypted().message),
    "corrupt": (ErrorCode.CORRUPT, "The file is damaged, or has content that cannot be read."),
    "unsupported": (ErrorCode.UNSUPPORTED, "The first page has content that cannot be drawn."),
    "too-complex": (ErrorCode.TOO_LARGE, "The first page is too large to draw."),
}


class Refused(RenderError):
    """The script would not draw it, for a reason that its format may know a way around."""

    def __init__(self, refusal: Refusal, code: ErrorCode, message: str) -> None:
        super().__init__(code, message, cause=refusal.cause)
        self.reason = refusal.reason


def draw_page(
    file: InputFile,
    script: str,
    content: bytes = b"",
    hints: dict[str, JsonValue] | None = None,
    refusals: Refusals = REFUSALS,
    *,
    is_transparent: bool = False,
) -> Cover:
    """Draw `content`, or with none the document as it is."""
    if file.is_inner and not content:
        content = file.rewound().read()
    task = Draw(script=script, size=file.drawing_size, hints=hints or {}, payload=content)
    result = file.ask(task, Drawing, Refusal)
    if isinstance(result, Refusal):
        raise _explained(result, refusals, file)
    assert isinstance(result, Drawing)
    image = Image.frombytes("RGBA", (result.width, result.height), result.payload)
    return Cover(image if is_transparent else on_white(image), result.pages, True, result.loss)


def _explained(refusal: Refusal, refusals: Refusals, file: InputFile) -> RenderError:
    if refusal.reason == "memory":
        return out_of_memory(file.limits.max_memory_bytes, refusal.cause)
    if refusal.reason in refusals:
        return Refused(refusal, *refusals[refusal.reason])
    return internal(refusal.cause)
