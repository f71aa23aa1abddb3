"""The errors that a `Renderer` raises."""

import errno

from ..errors import ErrorCode as ErrorCode
from ..errors import Fault as Fault
from ..errors import ThumbnailerError, type_and_location

NO_DESCRIPTORS = (errno.EMFILE, errno.ENFILE)
NO_RESOURCES = (*NO_DESCRIPTORS, errno.ENOMEM, errno.EAGAIN, errno.ENOSPC, errno.EDQUOT)


class RenderError(ThumbnailerError):
    """Why a file has no thumbnail. Its `fault` says whether another attempt could succeed."""

    code: ErrorCode


class SetupError(RenderError):
    """The machine is at fault, and not the file. The message says what it lacks."""

    def __init__(self, message: str, *, cause: str = "", detail: str = "") -> None:
        super().__init__(
            ErrorCode.UNAVAILABLE, message, fault=Fault.MACHINE, cause=cause, detail=detail
        )
        self.args = (message,)


def as_error(exception: Exception) -> ThumbnailerError:
    """An exception that nobody expected is a bug, unless the machine has run out of something."""
    if isinstance(exception, ThumbnailerError):
        return exception
    cause = type_and_location(exception)
    if isinstance(exception, MemoryError):
        return SetupError("The machine has run out of memory.", cause=cause)
    if isinstance(exception, OSError) and exception.errno in NO_RESOURCES:
        return SetupError(f"The machine is short of resources: {exception.strerror}.", cause=cause)
    return internal(cause, repr(exception))


def is_of_machine(error: Exception) -> bool:
    return isinstance(error, RenderError) and error.fault is Fault.MACHINE


def internal(cause: str, detail: str = "") -> RenderError:
    message = "Thumbnailer failed, through no fault of the file. The log has the cause."
    return RenderError(ErrorCode.INTERNAL, message, cause=cause, detail=detail)


def renderer_closed() -> SetupError:
    return SetupError("This Renderer is closed. Make a new one.")


def encrypted() -> RenderError:
    return RenderError(ErrorCode.ENCRYPTED, "The file is protected by a password.")


def no_such_page(count: int) -> RenderError:
    pages = "1 page" if count == 1 else f"{count} pages"
    return RenderError(ErrorCode.NO_SUCH_PAGE, f"The document has only {pages}.")


def file_too_large(limit: int) -> RenderError:
    return RenderError(ErrorCode.TOO_LARGE, f"The file is over the limit of {in_units(limit)}.")


def out_of_memory(limit: int, cause: str = "") -> RenderError:
    message = f"Rendering the file needs more than {in_units(limit)} of memory."
    return RenderError(ErrorCode.TOO_LARGE, message, cause=cause)


def in_units(size: int) -> str:
    for unit, factor in ("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10):
        if size >= factor:
            return f"{size / factor:.4g} {unit}"
    return f"{size} bytes"
