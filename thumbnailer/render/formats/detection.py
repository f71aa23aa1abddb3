"""Finds out which format in the registry a file has."""

import re
from functools import cache

import magic

from ..errors import ErrorCode, RenderError
from ..toolkit.input_file import InputFile
from .format import Format
from .matchers import AskModule, BytesAt, InOle, InZip, Matcher, MediaType, StartsWith, XmlRoot
from .registry import FORMATS

ENTRY_BYTES = 2**20
IN_ORDER = sorted(
    ((matcher, format) for format in FORMATS.values() for matcher in format.matchers),
    key=lambda pair: pair[0].stage,
)
# If libmagic names a format that we have, although none of its matchers matched, then libmagic is
# wrong.
NOT_A_NAME = {
    "octet",
    "plain",
    *FORMATS,
    *(format.label.split()[0].lower() for format in FORMATS.values()),
}
LIBMAGIC = magic.Magic(mime=True)
# Compiling the patterns here does it once, in the fork server.
PATTERNS = [
    start.compiled
    for matcher, _ in IN_ORDER
    if isinstance(
        start := matcher.only_if if isinstance(matcher, AskModule) else matcher, StartsWith
    )
]


def identify(file: InputFile) -> Format:
    for matcher, format in IN_ORDER:
        if _matches(file, matcher, format):
            return format
    # We use libmagic's media type, because its description can quote the file.
    media_type = _media_type(file.head)
    is_guess = NOT_A_NAME & set(re.split(r"\W", media_type.partition("/")[2].lower()))
    if is_guess or not re.fullmatch(r"[\w.+/-]{3,99}", media_type, re.ASCII):
        raise RenderError(ErrorCode.UNSUPPORTED, "The file is of no known format.")
    raise RenderError(ErrorCode.UNSUPPORTED, f"Files of type {media_type} are not supported.")


def _matches(file: InputFile, matcher: Matcher, format: Format) -> bool:
    match matcher:
        case StartsWith():
            return bool(matcher.compiled.match(file.head))
        case InZip(entries, containing, extension):
            if extension not in (None, file.extension):
                return False
            if not (file.is_zip and all(map(file.zip.find, entries))):
                return False
            return not containing or _entry_contains(file, entries[0], containing)
        case InOle(stream):
            return file.is_ole and file.ole.exists(stream)
        case XmlRoot(pattern):
            root = file.xml_root
            return root is not None and bool(re.fullmatch(pattern, str(root.tag)))
        case BytesAt(offset, content):
            file.stream.seek(max(0, offset if offset >= 0 else file.length + offset))
            return file.stream.read(len(content)) == content
        case MediaType(pattern):
            return bool(re.fullmatch(pattern, _media_type(file.head)))
        case AskModule(_, only_if):
            is_candidate = not only_if or _matches(file, only_if, format)
            return is_candidate and format.load().recognises(file)


def _entry_contains(file: InputFile, entry: str, pattern: bytes) -> bool:
    try:
        content = file.zip.read(entry, ENTRY_BYTES)
    except RenderError:
        # The entry is encrypted or over a limit. The file can still be listed as a ZIP.
        return False
    # Without its zero bytes, UTF-16 reads as ASCII.
    return bool(re.search(pattern, content.replace(b"\0", b""), re.IGNORECASE))


@cache
def _media_type(head: bytes) -> str:
    return LIBMAGIC.from_buffer(head)
