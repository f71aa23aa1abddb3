"""The type of a row in the registry."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, cast

from ..errors import ErrorCode, RenderError
from ..thumbnail import EngineName
from .matchers import Matcher

if TYPE_CHECKING:
    from ..toolkit.document import Document
    from ..toolkit.input_file import InputFile
    from ..toolkit.page_image import PageImage

Family = Literal["pdf", "document", "sheet", "slides", "image", "archive", "media", "mail", "other"]

SAMPLES = Path(__file__).parents[1] / "samples"


class FormatModule(Protocol):
    def open(self, file: InputFile) -> Document: ...

    def recognises(self, file: InputFile) -> bool:
        """A module needs this only if its format has the matcher `AskModule`."""


@dataclass(frozen=True)
class Format:
    name: str
    """The name that users see in `format`. Its module has this name too, unless `module` gives
    another.
    """
    label: str
    """What messages call it, as in "The ... is damaged"."""
    family: Family
    """This chooses the colour of its icon."""
    matchers: list[Matcher]
    version: int
    """When its thumbnails or refusals change, set this above every format's."""
    engine: EngineName | None = "decoder"
    """The engine that usually renders it, or None if we only recognise it."""
    module: str | None = None
    is_read_by_ranges: bool = False
    """It needs little of a file, so is never fetched whole. Only `StartsWith` may match it."""
    is_warmed: bool = False
    """An idle tab renders its `warm_up_sample`, so that the code is compiled ahead."""
    extensions: str = ""
    """Its usual extensions, besides its own name, separated by spaces."""
    sample_name: str = ""
    """Its file in `SAMPLES`. Every format that we render has one."""
    is_optional: bool = False
    """It is `unsupported` on a machine that lacks LibreOffice, or a recent enough Chromium."""
    sign_of_more: bytes | None = None
    """A file with these bytes near its start has more than we show, as an animation does."""

    def has_extension(self, extension: str) -> bool:
        return extension.removeprefix(".") in (self.name, *self.extensions.split())

    @property
    def usual_script(self) -> str | None:
        """The name of the `render.js` that is worth loading ahead for such a file."""
        if self.engine == "libreoffice":
            return "xlsx" if self.family == "sheet" else "pdf"
        return self.name if self.is_warmed else None

    @property
    def sample(self) -> Path:
        """A small file that is known to be good."""
        return SAMPLES / self.sample_name

    @property
    def warm_up_sample(self) -> Path:
        return Path(__file__).parent.joinpath(
            *(self.module or self.name).split("."), f"warm_up.{self.name}"
        )

    @property
    def brief_sample(self) -> Path:
        """If this file exists, the next tab of a backlog renders it while it waits.

        It must need only code that every document needs, so that little work is wasted.
        """
        return self.warm_up_sample.with_stem("brief")

    def open(self, file: InputFile) -> Document:
        document = self.load().open(file)
        document.engine = document.engine or self.engine
        document.is_incomplete |= self.sign_of_more is not None and self.sign_of_more in file.head
        return document

    def thumbnail(self, file: InputFile) -> PageImage:
        """Render a file that is inside another, at the size that it asks for."""
        return self.open(file).thumbnail(file.size)

    def load(self) -> FormatModule:
        if not self.engine:
            raise RenderError(
                ErrorCode.UNSUPPORTED, f"This {self.label} is of a format that we do not render."
            )
        return cast(FormatModule, import_module(self.module_name))

    @property
    def is_loaded(self) -> bool:
        return self.module_name in sys.modules

    @property
    def module_name(self) -> str:
        return f"{__package__}.{self.module or self.name}"
