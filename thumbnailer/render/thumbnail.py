"""What a `Renderer` returns."""

from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict

EngineName = Literal["decoder", "chromium", "libreoffice"]
PictureFormat = Literal["webp", "jpeg", "png"]
PageFormat = Literal[PictureFormat, "text"]

# The limit for a WebP of at most 256 px.
MAX_BYTES = 128 * 1024


class OutlineEntry(TypedDict):
    title: str
    page: int


class PageLine(TypedDict):
    text: str
    box: list[float]
    """Its left, top, width and height, as shares of the page."""


class PageText(TypedDict):
    lines: list[PageLine]
    """In reading order."""
    incomplete: NotRequired[bool]
    """It is there, and true, if something on the page had to be left out."""


def media_type_of(format: PageFormat) -> str:
    return "application/json" if format == "text" else f"image/{format}"


@dataclass(frozen=True)
class Preview:
    webp: bytes = field(repr=False)
    width: int
    height: int


@dataclass(frozen=True)
class Thumbnail:
    data: bytes = field(repr=False)
    """The encoded picture. With the format `text`, it is a `PageText` as JSON."""
    width: int
    height: int
    format: str
    """What the content turned out to be: `pdf`, `docx`, `jpeg`, `text`..."""
    pages: int | None
    """The number of pages or slides, or None if it is not known exactly."""
    placeholder: str
    """A ThumbHash, in base64."""
    incomplete: bool = False
    """Something on the thumbnail had to be left out."""
    previews: tuple[Preview, ...] = ()
    """The same picture as larger WebPs, smallest first. A small photo has fewer than were asked
    for.
    """
    engine: EngineName = "decoder"
    """The engine that rendered it. It is `libreoffice` if that converted the file first."""
    media_type: str = "image/webp"

    @property
    def webp(self) -> bytes:
        """The same as `data`, for a picture that is a WebP."""
        if self.media_type != "image/webp":
            raise ValueError(f"This picture is {self.media_type}. Use `data`.")
        return self.data
