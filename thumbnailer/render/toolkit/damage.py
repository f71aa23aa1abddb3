"""Tells a damaged file from a bug of ours. An exception is a bug unless something here says
otherwise.
"""

import lzma
import re
import traceback
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from lxml import etree

from ...errors import type_and_location
from ..errors import NO_DESCRIPTORS, ErrorCode, RenderError, SetupError, internal, out_of_memory

NO_MEMORY = re.compile(
    "out of memory|insufficient memory|memory allocation|bad_alloc|no space for", re.IGNORECASE
)
# No file's content can make a correct program raise these.
BUGS = (ImportError, NameError, PermissionError, FileNotFoundError)
XML_LIMIT = re.compile(r"XML_PARSE_HUGE|huge|too (big|long)|limit exceeded|amplification", re.I)
VOLUME_NAME = re.compile(r"\.\w{2,4}\.00[01]$")


class Damaged(Exception):
    """The file breaks the rules of its format. The message is shown only by `render -v`."""


# These mean damage wherever they arise.
DAMAGE = (Damaged, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, etree.XMLSyntaxError)


@contextmanager
def decoding() -> Iterator[None]:
    """Treat any exception as damage. Use it around a call that hands the file to a library."""
    try:
        yield
    except (RenderError, MemoryError, *BUGS, *DAMAGE):
        raise
    except Exception as error:
        if _is_out_of_memory(error) or _is_out_of_descriptors(error):
            raise
        raise Damaged(str(error)) from error


def explain(exception: Exception, label: str, max_memory_bytes: int) -> RenderError:
    """The error for an exception that ended a decoder's work on a file of this kind."""
    if isinstance(exception, RenderError):
        return exception
    cause, detail = type_and_location(exception.__cause__ or exception), traceback.format_exc()
    if _is_out_of_memory(exception):
        return out_of_memory(max_memory_bytes, cause)
    if _is_out_of_descriptors(exception):
        return SetupError("A decoder has run out of file descriptors.", cause=cause)
    if isinstance(exception, etree.XMLSyntaxError) and XML_LIMIT.search(exception.msg):
        message = f"The {label} has XML that is nested too deeply, or has too long a text."
        return RenderError(ErrorCode.TOO_LARGE, message, cause=cause, detail=detail)
    if isinstance(exception, DAMAGE):
        message = f"The {label} is damaged or cut short."
        return RenderError(ErrorCode.CORRUPT, message, cause=cause, detail=detail)
    return internal(cause, detail)


def explain_volume(error: RenderError, name: str) -> RenderError:
    """The first volume of a split file looks like a file that is cut short, but for its name."""
    if error.code != ErrorCode.CORRUPT or not VOLUME_NAME.search(name):
        return error
    message = "This is one of several volumes of a split file, and cannot be read alone."
    return RenderError(ErrorCode.UNSUPPORTED, message)


def _is_out_of_memory(error: Exception) -> bool:
    is_ours = isinstance(error, RenderError | Damaged)
    return isinstance(error, MemoryError) or bool(not is_ours and NO_MEMORY.search(str(error)))


def _is_out_of_descriptors(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in NO_DESCRIPTORS
