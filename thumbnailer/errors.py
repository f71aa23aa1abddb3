"""The one family of errors: a code, a message for anyone, and a cause for the log."""

import traceback
from enum import StrEnum
from pathlib import PurePath


class ErrorCode(StrEnum):
    """Why a document has no thumbnail. docs/operations.md describes each."""

    UNSUPPORTED = "unsupported"
    ENCRYPTED = "encrypted"
    CORRUPT = "corrupt"
    EMPTY = "empty"
    TOO_LARGE = "too_large"
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    INTERNAL = "internal"
    UNAVAILABLE = "unavailable"
    FORBIDDEN = "forbidden"
    SOURCE_MISSING = "source_missing"
    LOST = "lost"


class ThumbnailerError(Exception):
    """`message` is safe to store and show, and `cause` to log: neither quotes a document."""

    def __init__(self, code: str, message: str, *, cause: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.cause = cause

    @property
    def explained(self) -> str:
        """For an operator: the message, with the cause."""
        return f"{self.message} Cause: {self.cause}" if self.cause else self.message


class ConfigurationError(ThumbnailerError):
    """Something that the operator must change. The message names it."""

    def __init__(self, message: str, *, cause: str = "") -> None:
        super().__init__(ErrorCode.UNAVAILABLE, message, cause=cause)


class Unavailable(ThumbnailerError):
    """A service that we depend on did not answer."""

    def __init__(self, message: str, *, cause: str = "") -> None:
        super().__init__(ErrorCode.UNAVAILABLE, message, cause=cause)


class Outage(Unavailable):
    """Certain to be no fault of the document's, so it uses none of its retries."""


def type_and_place(error: BaseException) -> str:
    """Such as `KeyError at docx/excerpt.py:12`. An exception's own words could quote a document."""
    kind = type(error).__name__
    if not (frames := traceback.extract_tb(error.__traceback__)):
        return kind
    ours = [each for each in frames if each.filename.startswith(str(PurePath(__file__).parent))]
    frame = (ours or frames)[-1]
    return f"{kind} at {'/'.join(PurePath(frame.filename).parts[-2:])}:{frame.lineno}"
