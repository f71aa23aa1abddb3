"""What the service, a decoder, a tab and a converter say to each other.

A message travels as JSON, followed by its payload. Those children read strangers' files, so
whatever comes from them is validated against these models. docs/architecture.md has the order.
"""

import io
import re
import struct
from typing import Annotated, ClassVar, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from .errors import ErrorCode, Fault, RenderError, SetupError, in_units
from .options import MAX_PREVIEW_SIZE, MAX_SIZE, PAGE_SIZE
from .thumbnail import MAX_BYTES, EngineName, PageFormat, PictureFormat

# The lengths of a message's kind, JSON and payload.
FRAME = struct.Struct("!BII")
# An engine may round a side up.
MAX_RENDER_SIDE = MAX_PREVIEW_SIZE + 8
MAX_SENTENCE, MAX_DETAIL = 300, 4000
MAX_RENDERED_TEXT = 16_000
# The most that a page's text may have. engines/chromium/letters.js has the same number.
MAX_LETTERS = 40_000
MAX_TITLE, MAX_OUTLINE = 150, 1000
FIRST_RANGE_BYTES, MAX_RANGE_BYTES = 2**16, 2 * 2**20
# A file that is unpacked or converted for an engine may be this much over the limit on files.
FILE_GROWTH_BYTES = 64 * 2**20
SIGNATURES: dict[PictureFormat, bytes] = {
    "webp": rb"RIFF....WEBP",
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
}

Name = Annotated[str, Field(pattern=r"^[a-z0-9-]{1,32}$")]
Sentence = Annotated[str, Field(pattern=r"^[ -~]*$", max_length=MAX_SENTENCE)]
Detail = Annotated[str, Field(max_length=MAX_DETAIL)]
Title = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=MAX_TITLE)]
RenderSide = Annotated[int, Field(gt=0, le=MAX_RENDER_SIDE)]
WindowSide = Annotated[int, Field(gt=0, le=8192)]
PageCount = Annotated[int, Field(gt=0, lt=2**31)]
Handle = Annotated[int, Field(gt=0, lt=2**31)]
"""The number that a decoder gives to a document that a tab or a converter keeps open."""
LossReason = Literal["damage", "limit", "engine", "missing"]
"""The part is damaged, lies past a limit of ours, is beyond this engine, or is not in the file."""
TextLeftOut = Literal["all"] | Annotated[list[int], Field(max_length=MAX_LETTERS)]
"""All of a page's text, or the runs of letters that have these numbers."""
Letters = Annotated[str, Field(max_length=200 * MAX_LETTERS)]
"""A JSON list of the fields of each `toolkit.letters.Letter`. Only the decoder reads it."""
Share = Annotated[float, Field(ge=0, le=1)]


def as_sentence(text: str) -> str:
    """The text, escaped and shortened until it is a valid `Sentence`."""
    return "".join(char if " " <= char <= "~" else ascii(char)[1:-1] for char in text)[
        :MAX_SENTENCE
    ]


class StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")


class Message(StrictModel):
    MAX_PAYLOAD_BYTES: ClassVar[int] = 0

    payload: bytes = Field(default=b"", exclude=True, repr=False)

    def check_payload_size(self, size: int, max_file_bytes: int) -> None:
        """Raise unless this message may have so long a payload. None of it has been read yet."""
        if size > self.MAX_PAYLOAD_BYTES:
            raise ValueError("the payload is too long")

    def header(self) -> bytes:
        """Return the bytes that precede the payload on a socket."""
        kind, fields = type(self).__name__.encode(), self.model_dump_json().encode()
        return FRAME.pack(len(kind), len(fields), len(self.payload)) + kind + fields

    def with_payload(self, payload: bytes) -> Self:
        return self.model_copy(update={"payload": payload})


class FileMessage(Message):
    """Its payload is a file for an engine, so its size is bounded by the limit on files."""

    def check_payload_size(self, size: int, max_file_bytes: int) -> None:
        if size > (limit := max_file_bytes + FILE_GROWTH_BYTES):
            message = f"Once it is prepared for rendering, the file is over {in_units(limit)}."
            raise RenderError(ErrorCode.TOO_LARGE, message)


Expected = TypeVar("Expected", bound=Message)


def parse_header(kind: bytes, fields: bytes, *expected: type[Expected]) -> Expected:
    """Return the message without its payload. Raise `ValueError` if it is invalid or unexpected."""
    for model in expected:
        if model.__name__.encode() == kind:
            return model.model_validate_json(fields)
    raise ValueError("unexpected kind of message")


class ErrorReport(Message):
    """A `RenderError` on its way to another process. It can take the place of any answer."""

    code: ErrorCode
    message: Sentence
    fault: Fault
    cause: Sentence = ""
    detail: Detail = ""
    is_fatal: bool = False
    """From a tab: its engine stopped halfway, so what it keeps open can no longer be trusted."""

    @model_validator(mode="after")
    def _is_about_rendering(self) -> Self:
        is_about_the_job = self.code in ("forbidden", "source_missing", "lost")
        if is_about_the_job or self.fault is Fault.DEPENDENCY:
            raise ValueError("only the service can know that")
        return self

    @classmethod
    def of(cls, error: RenderError) -> Self:
        return cls(
            code=error.code,
            message=as_sentence(error.message),
            fault=error.fault,
            cause=as_sentence(error.cause),
            detail=error.detail[-MAX_DETAIL:].encode(errors="replace").decode(),
        )

    def error(self) -> RenderError:
        if self.fault is Fault.MACHINE:
            return SetupError(self.message, cause=self.cause, detail=self.detail)
        return RenderError(
            self.code, self.message, fault=self.fault, cause=self.cause, detail=self.detail
        )


def answer_or_raise(answer: Message, *expected: type[Expected]) -> Expected:
    if isinstance(answer, ErrorReport):
        raise answer.error()
    assert isinstance(answer, expected)
    return answer


class Limits(StrictModel):
    max_file_bytes: int
    max_pixels: int
    max_unpacked_bytes: int
    max_memory_bytes: int


class Identify(Message):
    """To a decoder, with the file's descriptor. It answers `Identified`, and waits for requests."""

    name: str
    limits: Limits
    remote_length: int | None
    """If given, there is no descriptor, and the payload is the start of the file."""
    has_changed_engine: bool
    """An earlier attempt found that the browser cannot lay out all of the file."""
    without_workarounds: list[str]
    lists_workarounds: bool


class Identified(Message):
    format: Name
    loaded: list[Name]
    """The formats whose modules the decoder had to import to find that out."""


class Open(Message):
    """To a decoder, which answers `Noted`. Any other request opens the document too."""


class RenderPage(Message):
    """To a decoder, which answers `Encoded`."""

    page: int | None
    """None asks for the thumbnail."""
    sizes: list[int]
    format: PageFormat
    """The format of the smallest image. The larger ones are previews, which are always WebP."""

    @classmethod
    def of(cls, page: int | None, sizes: list[int], format: PageFormat) -> Self:
        """Text is that of a page, and is always read from an image of the same size."""
        if format == "text":
            page, sizes = page or 1, [PAGE_SIZE]
        return cls(page=page, sizes=sizes, format=format)


class CountPages(Message):
    """To a decoder, which answers `Counted`."""


class Counted(Message):
    pages: Annotated[int, Field(ge=0, lt=2**31)]
    outline: Annotated[list[tuple[Title, PageCount]], Field(max_length=MAX_OUTLINE)] = []
    incomplete: bool = False


class OpenInTab(FileMessage):
    """From a decoder: have the tab open the payload, or the file itself if there is no payload."""

    script: Name
    """The format whose `render.js` does the work."""
    handle: Handle
    """Any document that had this handle is closed."""
    hints: dict[str, JsonValue] = {}


class Opened(Message):
    """From a tab. For a Word document, the payload is the page of each of our bookmarks."""

    MAX_PAYLOAD_BYTES: ClassVar[int] = 16 * 2**20

    pages: PageCount = 1
    has_attachments: bool = False
    console: Detail = ""


class RenderInTab(Message):
    """From a decoder: have the tab answer with the `Pixels` of a page of a document that it has."""

    handle: Handle
    page: PageCount
    size: RenderSide
    without: TextLeftOut | None = None


class ShowWebPage(FileMessage):
    """From a decoder: lay the payload out as a web page, in a window of this many CSS pixels."""

    handle: Handle
    width: WindowSide
    height: WindowSide
    max_width: WindowSide
    """For a page that does not fit, the window may grow to this width, keeping its shape."""
    fits_pictures: bool
    """A picture that is much wider than the window is reduced to fit, as in a mail program."""
    is_whole: bool
    """All of it will be shown, so nothing may float over the rest, or scroll on its own."""


class WebPageShown(Message):
    """From a tab. For a whole page, the payload is the left, top, right and bottom of each line and
    picture, as 32-bit integers.
    """

    MAX_PAYLOAD_BYTES: ClassVar[int] = 64 * 2**20

    width: WindowSide
    height: WindowSide
    page_width: int
    page_height: int
    has_cut_frames: bool
    """A frame inside it has more than it shows."""
    console: Detail = ""


class TakeScreenshot(Message):
    """From a decoder: scroll the window of a web page that the tab has to this place."""

    handle: Handle
    left: int
    top: int
    size: RenderSide
    without: TextLeftOut | None = None


class ConverterTask(FileMessage):
    """From a decoder, for LibreOffice."""

    is_optional: bool = False
    """There can be an image without this task, so it gets only a part of the time."""
    handle: Handle


class OpenInConverter(ConverterTask):
    """Open the payload, or the file itself, in place of any with this handle. It is `Counted`."""

    extension: Name


class Convert(ConverterTask):
    """Make a PDF of one page of a document that the converter has, or a workbook of all of it."""

    to: Literal["pdf", "xlsx"]
    page: PageCount = 1


# A converter adds this entry to each workbook. It says "visible" or "hidden" for each sheet.
SHEET_STATES = "sheets.txt"


class Converted(FileMessage):
    """From a converter. The payload is the new file."""


class ReadRange(Message):
    """From a decoder whose file is fetched by ranges."""

    start: Annotated[int, Field(ge=0)]
    size: Annotated[int, Field(gt=0, le=MAX_RANGE_BYTES)]


class FileBytes(Message):
    """The payload is the range that the decoder asked for."""


class NoteFallback(Message):
    """From a decoder: it is about to try another engine, for this reason."""

    cause: Sentence
    changes_engine: bool = False
    """The whole document moves to that engine, although some pages may have been rendered."""


class Noted(Message):
    pass


Task = (
    OpenInTab | RenderInTab | ShowWebPage | TakeScreenshot
    | OpenInConverter | Convert | ReadRange | NoteFallback
)  # fmt: skip
TASKS = get_args(Task)


class Loss(StrictModel):
    """A part that had to be left out of a page."""

    share: Share
    """About how much of the page the part would have covered."""
    reason: LossReason


class Pixels(Message):
    """From a tab. The payload is RGBA pixels."""

    width: RenderSide
    height: RenderSide
    losses: tuple[Loss, ...] = ()
    cicp: tuple[int, int] | None = None
    """The code points of the pixels' primaries and transfer function, if they are not sRGB."""
    text: Annotated[str, Field(max_length=MAX_RENDERED_TEXT)] = ""
    """The start of the text that was rendered, if the script reports it."""
    letters: Letters = "[]"
    is_in_order: bool = False
    has_unlisted_text: bool = False
    """These three are for a `toolkit.letters.BarePage`."""
    console: Detail = ""

    def check_payload_size(self, size: int, max_file_bytes: int) -> None:
        if size != self.width * self.height * 4:
            raise ValueError("wrong number of pixels")


class Screenshot(Message):
    """The payload is a PNG."""

    losses: tuple[Loss, ...]
    letters: Letters
    has_unlisted_text: bool


class TextLine(StrictModel):
    text: str
    box: tuple[Share, Share, Share, Share]


class TextOfPage(StrictModel):
    """It is the file of a page whose format is `text`."""

    lines: Annotated[list[TextLine], Field(max_length=MAX_LETTERS)]
    incomplete: bool = False


class EncodedFile(StrictModel):
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int, Field(gt=0)]
    length: Annotated[int, Field(gt=0)]


class Encoded(Message):
    """From a decoder. The payload is the images' files, one after another."""

    MAX_PAYLOAD_BYTES: ClassVar[int] = 64 * 2**20

    files: Annotated[list[EncodedFile], Field(min_length=1)]
    placeholder: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]{0,64}$")] = ""
    format: Name | None = None
    """Given if rendering the file showed it to be of another format than was identified."""
    engine: EngineName = "decoder"
    pages: PageCount | None = None
    incomplete: bool = False
    seconds: float = 0
    """How long the encoding took."""
    workarounds: list[Sentence] = []

    def images(self, request: RenderPage) -> list[bytes]:
        """Raise `ValueError` unless they are of increasing size, and are what was asked for."""
        if request.format == "text":
            lines = TextOfPage.model_validate_json(self.payload).lines
            if sum(len(line.text) for line in lines) > MAX_LETTERS:
                raise ValueError("too much text")
            return [self.payload]
        images, payload, previous_side = list[bytes](), io.BytesIO(self.payload), 0
        for file, size in zip(self.files, request.sizes[: len(self.files)], strict=True):
            data, side = payload.read(file.length), max(file.width, file.height)
            format: PictureFormat = "webp" if images else request.format
            is_of_format = re.match(SIGNATURES[format], data, re.DOTALL)
            is_too_long = format == "webp" and side <= MAX_SIZE and len(data) >= MAX_BYTES
            if not is_of_format or is_too_long or not previous_side < side <= size:
                raise ValueError("not a thumbnail")
            images.append(data)
            previous_side = side
        return images
