"""What a format's reader is given, and what it may return."""

import os
import re
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO

import pyvips

from ..errors import ErrorCode, RenderError
from ..options import RenderOptions
from ..wire import Header

HEAD_BYTES = 16 * 1024
# Logs are full of these, and they would make one look like binary data.
TERMINAL_CODES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass
class Document:
    file: BinaryIO
    name: str
    options: RenderOptions
    side: int
    """The longest that the picture may be."""
    depth: int = 0
    """How many times an excerpt has proved too short to fill the first page."""
    omit: frozenset[str] | None = None
    """Figures to leave out of an Office package. If given, the plan names those that it has."""
    findings: dict[str, str | None] = field(default_factory=dict, init=False)

    @cached_property
    def head(self) -> bytes:
        return self.rewound().read(HEAD_BYTES)

    @cached_property
    def text(self) -> str | None:
        """The start of the file, or None if it is not text."""
        return self.read_text(HEAD_BYTES)

    def read_text(self, size: int) -> str | None:
        return decode(TERMINAL_CODES.sub(b"", self.rewound().read(size)))

    @cached_property
    def archive(self) -> zipfile.ZipFile:
        # Every byte survives this code page, so an unmarked name can be decoded properly later.
        try:
            return zipfile.ZipFile(self.file, metadata_encoding="cp437")
        except (zipfile.BadZipFile, OSError, ValueError) as error:
            message = "The file's ZIP container is damaged or cut short."
            raise RenderError(ErrorCode.CORRUPT, message, detail=str(error)) from None

    @property
    def extension(self) -> str:
        return os.path.splitext(self.name.strip())[1].lower()

    def rewound(self) -> BinaryIO:
        self.file.seek(0)
        return self.file


@dataclass
class Picture:
    """A finished picture: 8-bit sRGB, upright, within the size."""

    image: pyvips.Image
    pages: int | None = None
    is_page: bool = False


@dataclass
class BrowserPlan:
    """A document for Chromium to draw."""

    engine: str
    package: bytes = b""
    """The excerpt to draw, or nothing for the file as it is."""
    hints: Header = field(default_factory=dict)
    pages: int | None = None
    figures: list[str] = field(default_factory=list)
    lost_parts: bool = False


def decode(data: bytes) -> str | None:
    import chardet

    encoding = chardet.detect(data, prefer_superset=True, compat_names=False)["encoding"]
    return data.decode(encoding, "replace") if encoding else None
