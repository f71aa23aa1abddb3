"""The ways that a row of the registry can say how its files are recognised.

Detection tries every sign of one stage, in the registry's order, before any of the next.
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
    """For a signature that need not come first in the file."""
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
    """It is a ZIP with all these entries. The first of them has a match for `saying`."""

    stage: ClassVar = Stage.CONTAINER
    entries: tuple[str, ...] = ()
    containing: bytes = b""


@dataclass(frozen=True)
class InOle:
    """It is an OLE compound file with this stream."""

    stage: ClassVar = Stage.CONTAINER
    stream: str


@dataclass(frozen=True)
class XmlRoot:
    """It is XML, perhaps compressed, whose root's `{namespace}name` matches a pattern."""

    stage: ClassVar = Stage.CONTAINER
    pattern: str


@dataclass(frozen=True)
class BytesAt:
    """These bytes stand so far into the file, or if that is negative, so far from its end."""

    stage: ClassVar = Stage.SEARCH
    offset: int
    content: bytes


@dataclass(frozen=True)
class MediaType:
    """libmagic gives it a media type that matches a pattern."""

    stage: ClassVar = Stage.LIBMAGIC
    pattern: str


@dataclass(frozen=True)
class AskModule:
    """The format's own `recognises(document)` says so."""

    stage: Stage
    only_if: StartsWith | None = None
    """No other file makes a decoder import the format's libraries."""


Matcher = StartsWith | InZip | InOle | XmlRoot | BytesAt | MediaType | AskModule
