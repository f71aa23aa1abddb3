"""Tells a file's faults from ours. An exception is ours unless something here says otherwise."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from lxml import etree

from ..errors import RenderError

NO_MEMORY = re.compile(
    "out of memory|insufficient memory|memory allocation|bad_alloc|no space for", re.IGNORECASE
)
# No content makes a sound program raise these.
MISTAKES = (ImportError, NameError, PermissionError, FileNotFoundError)
XML_LIMIT = re.compile(r"XML_PARSE_HUGE|huge|too (big|long)|limit exceeded|amplification", re.I)


class Damaged(Exception):
    """The file breaks the rules of its format. The words are only for `render -v`."""


# These mean damage wherever they arise.
DAMAGE = (Damaged, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, etree.XMLSyntaxError)


@contextmanager
def decoding() -> Iterator[None]:
    """For a call that hands the file to a library: those report damage with any exception."""
    try:
        yield
    except (RenderError, MemoryError, *MISTAKES, *DAMAGE):
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise
        raise Damaged(str(error)) from error


def is_out_of_memory(error: Exception) -> bool:
    is_ours = isinstance(error, RenderError | Damaged)
    return isinstance(error, MemoryError) or bool(not is_ours and NO_MEMORY.search(str(error)))


def is_over_xml_limit(error: Exception) -> bool:
    return isinstance(error, etree.XMLSyntaxError) and bool(XML_LIMIT.search(error.msg))
