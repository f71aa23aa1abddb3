"""What the service, a decoder, a page and a converter say to each other.

A message travels as JSON, followed by its payload. Those children read strangers' files, so
whatever comes from them is validated against these models. docs/architecture.md has the order.
"""

import io
import struct
from typing import Annotated, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from .errors import ErrorCode, RenderError, SetupError
from .options import MAX_PREVIEW_SIZE, MAX_SIZE
from .thumbnail import MAX_BYTES, Preview

# The lengths of a message's kind, JSON and payload.
FRAME = struct.Struct("!BII")
# An engine may round a side up.
MAX_DRAWING_SIDE = MAX_PREVIEW_SIZE + 8
MAX_DETAIL = 4000
MAX_RANGE_BYTES = 2 * 2**20

Name = Annotated[str, Field(pattern=r"^[a-z0-9-]{1,32}$")]
Sentence = Annotated[str, Field(pattern=r"^[ -~]{0,300}$")]
Detail = Annotated[str, Field(max_length=MAX_DETAIL)]
DrawingSide = Annotated[int, Field(gt=0, le=MAX_DRAWING_SIDE)]
WindowSide = Annotated[int, Field(gt=0, le=8192)]
Pages = Annotated[int, Field(gt=0, lt=2**31)]
# It is damaged; it is sound but beyond the engine; or the file does not hold it. Gravest first.
Why = Literal["damage", "engine", "missing"]
Share = Annotated[float, Field(ge=0, le=1)]


class StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")


class Message(StrictModel):
    payload: bytes = Field(default=b"", exclude=True, repr=False)

    def check_payload(self) -> None:
        """Raise `ValueError` if the payload is not what the fields describe."""

    def header(self) -> bytes:
        """What precedes the payload on a socket."""
        kind, fields = type(self).__name__.encode(), self.model_dump_json().encode()
        return FRAME.pack(len(kind), len(fields), len(self.payload)) + kind + fields


Expected = TypeVar("Expected", bound=Message)


def parse(kind: bytes, fields: bytes, payload: bytes, *expected: type[Expected]) -> Expected:
    """Return the message, or raise `ValueError` unless it is valid and of an expected kind."""
    for model in expected:
        if model.__name__.encode() == kind:
            message = model.model_validate_json(fields).model_copy(update={"payload": payload})
            message.check_payload()
            return message
    raise ValueError("unexpected kind of message")


class ErrorReport(Message):
    """A `RenderError` on its way out of a child process."""

    code: ErrorCode
    message: Sentence
    cause: Sentence = ""
    detail: Detail = ""

    @model_validator(mode="after")
    def _is_about_drawing(self) -> Self:
        if self.code in (ErrorCode.FORBIDDEN, ErrorCode.SOURCE_MISSING, ErrorCode.LOST):
            raise ValueError("only the service can know that")
        return self

    @classmethod
    def of(cls, error: RenderError) -> Self:
        detail = error.detail[-MAX_DETAIL:].encode(errors="replace").decode()
        return cls(code=error.code, message=error.message, cause=error.cause, detail=detail)

    def error(self) -> RenderError:
        if self.code == ErrorCode.UNAVAILABLE:
            return SetupError(self.message, cause=self.cause, detail=self.detail)
        return RenderError(self.code, self.message, cause=self.cause, detail=self.detail)


class Limits(StrictModel):
    max_file_bytes: int
    max_pixels: int
    max_unpacked_bytes: int
    max_memory_bytes: int


class Open(Message):
    """To a decoder, with the file's descriptor: identify this document and prepare its cover."""

    name: str
    size: int
    limits: Limits
    remote_length: int | None
    """If given, there is no descriptor, and the payload is the start of the file."""


class Identified(Message):
    format: Name
    loaded: list[Name]
    """The formats whose code it took to tell."""


class Draw(Message):
    """From a decoder: have a page draw the payload, or with none the document itself."""

    script: Name
    """The format whose `draw.js` does it."""
    size: DrawingSide
    hints: dict[str, JsonValue] = {}
    """Passed to that script as they are."""


class TakeScreenshot(Message):
    """From a decoder: show the payload as a web page, in a window of so many CSS pixels."""

    width: WindowSide
    height: WindowSide
    max_width: WindowSide
    """The window may grow to this, in proportion, for a page that does not fit."""
    size: DrawingSide


class Convert(Message):
    """From a decoder: have LibreOffice convert the payload, or with none the document itself."""

    extension: Name
    to: Literal["pdf", "xlsx"]
    is_optional: bool = False


class Converted(Message):
    """From a converter. The payload is the new file."""


class ReadRange(Message):
    """From a decoder whose document is fetched by ranges."""

    start: Annotated[int, Field(ge=0)]
    size: Annotated[int, Field(gt=0, le=MAX_RANGE_BYTES)]


class FileBytes(Message):
    """The payload is what it asked for."""


Task = Draw | TakeScreenshot | Convert | ReadRange
TASKS = get_args(Task)


class Loss(StrictModel):
    """What had to be left out of a cover."""

    share: Share
    """About how much of the page it would have covered."""
    why: Why


class Drawing(Message):
    """From a page. The payload is RGBA."""

    width: DrawingSide
    height: DrawingSide
    pages: Pages | None = None
    loss: Loss | None = None
    console: Detail = ""

    def check_payload(self) -> None:
        if len(self.payload) != self.width * self.height * 4:
            raise ValueError("wrong number of pixels")


class Screenshot(Message):
    """The payload is a PNG."""

    loss: Loss | None


class Refusal(Message):
    """From a page or converter. It only names a reason: its words could quote the document."""

    reason: Name
    cause: Sentence = ""
    detail: Detail = ""
    console: Detail = ""


class CoverFacts(Message):
    """From a decoder: the cover is ready, and this is what the judge needs to know of it."""

    format: Name | None
    pages: Pages | None
    loss: Loss | None
    has_content: bool
    """The file is known to put something on this page."""
    ink: Share
    """How much of the page differs from its background."""
    is_white: bool


class Encode(Message):
    sizes: list[int]


class WebP(StrictModel):
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int, Field(gt=0)]
    length: Annotated[int, Field(gt=0, le=5 * MAX_PREVIEW_SIZE**2)]


class Encoded(Message):
    """From a decoder. The payload is these files, one after another."""

    files: Annotated[list[WebP], Field(min_length=1)]
    placeholder: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]{1,64}$")]

    def pictures(self, sizes: list[int]) -> list[Preview]:
        """Raise `ValueError` unless they are ever larger WebPs, of at most these sizes."""
        pictures, payload, side_before = [], io.BytesIO(self.payload), 0
        for file, size in zip(self.files, sizes[: len(self.files)], strict=True):
            webp, side = payload.read(file.length), max(file.width, file.height)
            is_too_long = side <= MAX_SIZE and len(webp) >= MAX_BYTES
            if webp[8:12] != b"WEBP" or is_too_long or not side_before < side <= size:
                raise ValueError("not a thumbnail")
            pictures.append(Preview(webp, file.width, file.height))
            side_before = side
        return pictures
