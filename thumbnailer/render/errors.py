from ..errors import ErrorCode as ErrorCode
from ..errors import ThumbnailerError


class RenderError(ThumbnailerError):
    """Why a document has no thumbnail. `detail` is an engine's text, which may quote the file."""

    code: ErrorCode

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        format: str | None = None,
        cause: str = "",
        detail: str = "",
    ) -> None:
        super().__init__(code, message, cause=cause)
        self.format = format
        self.detail = detail


class SetupError(RenderError):
    """The machine cannot render until someone acts. The message names the fix."""

    def __init__(self, message: str, *, cause: str = "", detail: str = "") -> None:
        super().__init__(ErrorCode.UNAVAILABLE, message, cause=cause, detail=detail)


class NoRoom(SetupError):
    """TMPDIR is too full for this document, though it may do for others."""


def internal(cause: str, detail: str = "") -> RenderError:
    message = "Thumbnailer failed, through no fault of the file. The log has the cause."
    return RenderError(ErrorCode.INTERNAL, message, cause=cause, detail=detail)


def encrypted() -> RenderError:
    return RenderError(ErrorCode.ENCRYPTED, "The file is protected by a password.")


def file_too_large(limit: int) -> RenderError:
    return RenderError(ErrorCode.TOO_LARGE, f"The file is over the limit of {in_units(limit)}.")


def out_of_memory(limit: int, cause: str = "") -> RenderError:
    message = f"Drawing the file needs more than {in_units(limit)} of memory."
    return RenderError(ErrorCode.TOO_LARGE, message, cause=cause)


def in_units(size: int) -> str:
    for unit, factor in ("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10):
        if size >= factor:
            return f"{size / factor:.4g} {unit}"
    return f"{size} bytes"
