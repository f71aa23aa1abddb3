"""The ways that a row of the registry can say how its files are recognised.

Detection tries every matcher of one stage, in the registry's order, before any of the next stage.
"""

import re
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import ClassVar


class Stage(IntEnum):
    SIGNATURE = auto()
    CONTAINER = auto()
    SEARCH = auto()
    """This stage is for a signature that need not come first in the file."""
    LIBMAGIC = auto()
    TEXT = auto()


@dataclass(frozen=True)
class StartsWith:
    """The file's first bytes match a pattern."""

    stage: ClassVar = Stage.SIGNATURE
    pattern: bytes

    @cached_property
    def compiled(self) -> re.Pattern[bytes]:
        return re.compile(self.pattern, re.DOTALL)


@dataclass(frozen=True)
class InZip:
    """The file is a ZIP with all these entries, and the first entry matches the pattern
    `containing`.
    """

    stage: ClassVar = Stage.CONTAINER
    entries: tuple[str, ...] = ()
    containing: bytes = b""
    extension: str | None = None
    """If given, the file's name must have this extension too."""


@dataclass(frozen=True)
class InOle:
    """The file is an OLE compound file with this stream."""

    stage: ClassVar = Stage.CONTAINER
    stream: str


@dataclass(frozen=True)
class XmlRoot:
    """The file is XML, perhaps compressed, and its root's `{namespace}name` matches a pattern."""

    stage: ClassVar = Stage.CONTAINER
    pattern: str


@dataclass(frozen=True)
class BytesAt:
    """The file has these bytes at this offset. A negative offset counts from the end."""

    stage: ClassVar = Stage.SEARCH
    offset: int
    content: bytes


@dataclass(frozen=True)
class MediaType:
    """libmagic gives the file a media type that matches a pattern."""

    stage: ClassVar = Stage.LIBMAGIC
    pattern: str


@dataclass(frozen=True)
class AskModule:
    """The format's own module has a function `recognises(file)`, which returns true."""

    stage: Stage
    only_if: StartsWith | None = None
    """The module is asked only about files that match this, so that others need not import its
    libraries.
    """


Matcher = StartsWith | InZip | InOle | XmlRoot | BytesAt | MediaType | AskModule
