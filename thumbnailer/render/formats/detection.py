"""Finds a document's row in the registry."""

import re
from functools import cache

import magic

from ..errors import ErrorCode, RenderError
from ..toolkit.document import Document
from .registry import FORMATS
from .row import Format
from .signs import Asks, At, InOle, InZip, MediaType, Sign, Starts, XmlRoot

ENTRY_BYTES = 2**20
IN_ORDER = sorted(
    ((sign, format) for format in FORMATS.values() for sign in format.signs),
    key=lambda pair: pair[0].stage,
)
# If libmagic names a format that we have, whose own signs were not there, it is wrong.
NOT_A_NAME = {"octet", "plain", *FORMATS, *(it.label.split()[0].lower() for it in FORMATS.values())}
LIBMAGIC = magic.Magic(mime=True)
# Compiled once, in the template.
PATTERNS = [
    start.compiled
    for sign, _ in IN_ORDER
    if isinstance(start := sign.given if isinstance(sign, Asks) else sign, Starts)
]


def identify(document: Document) -> Format:
    for sign, format in IN_ORDER:
        if _shows(document, sign, format):
            return format
    # libmagic's description can quote the file; its media type cannot.
    media_type = _media_type(document.head)
    is_guess = NOT_A_NAME & set(re.split(r"\W", media_type.partition("/")[2].lower()))
    if is_guess or not re.fullmatch(r"[\w.+/-]{3,99}", media_type, re.ASCII):
        raise RenderError(ErrorCode.UNSUPPORTED, "The file is of no known format.")
    raise RenderError(ErrorCode.UNSUPPORTED, f"Files of type {media_type} are not supported.")


def _shows(document: Document, sign: Sign, format: Format) -> bool:
    match sign:
        case Starts():
            return bool(sign.compiled.match(document.head))
        case InZip(entries, saying):
            if not (document.is_zip and all(map(document.zip.find, entries))):
                return False
            return not saying or _says(document, entries[0], saying)
        case InOle(stream):
            return document.is_ole and document.ole.exists(stream)
        case XmlRoot(pattern):
            root = document.xml_root
            return root is not None and bool(re.fullmatch(pattern, str(root.tag)))
        case At(offset, content):
            document.file.seek(max(0, offset if offset >= 0 else document.length + offset))
            return document.file.read(len(content)) == content
        case MediaType(pattern):
            return bool(re.fullmatch(pattern, _media_type(document.head)))
        case Asks(_, given):
            is_candidate = not given or _shows(document, given, format)
            return is_candidate and format.load().recognises(document)


def _says(document: Document, entry: str, pattern: bytes) -> bool:
    try:
        content = document.zip.read(entry, ENTRY_BYTES)
    except RenderError:  # locked or over a limit, which does not stop a ZIP from being listed
        return False
    # Without its zero bytes, UTF-16 reads as ASCII.
    return bool(re.search(pattern, content.replace(b"\0", b""), re.IGNORECASE))


@cache
def _media_type(head: bytes) -> str:
    return LIBMAGIC.from_buffer(head)
