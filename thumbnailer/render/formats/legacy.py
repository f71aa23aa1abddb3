"""Old Office formats, RTF, Visio and Publisher, through LibreOffice.

LibreOffice reports a file with a password as damaged, so we look for passwords ourselves.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ..errors import encrypted
from ..toolkit.cover import Cover
from ..toolkit.damage import DAMAGE, Damaged, decoding
from ..toolkit.input_file import InputFile
from ..toolkit.pages import Pages
from ..toolkit.xml import local_name
from .converted import ConvertedPages, converted_sheets, first_page, first_sheet
from .detection import identify
from .saved_results import PASSWORD, xls_records
from .visio_theme import with_theme_applied

# LibreOffice chooses its reader by extension. These are the extensions for an OLE file, for a ZIP,
# and for anything else.
EXTENSIONS = {
    "doc": ("doc", "", "xml"),
    "ppt": ("ppt", "", ""),
    "xls": ("xls", "", "xml"),
    "xlsb": ("", "xlsb", ""),
    "rtf": ("", "", "rtf"),
    "visio": ("vsd", "vsdx", "vdx"),
    "pub": ("pub", "", ""),
}
WORD_IS_ENCRYPTED, WORD_FLAGS_AT = 0x0100, 10
POWERPOINT_ENCRYPTED_USER = b"\xdf\xc4\xd1\xf3"
ONE_PAGE = ("visio", "pub")

Result = TypeVar("Result")
Reader = Callable[[InputFile, str], Result]


def prepare(file: InputFile) -> Cover:
    return _read(file, first_page, first_sheet)


def open_pages(file: InputFile) -> Pages | None:
    if identify(file).name in ONE_PAGE:
        return None
    return _read(file, ConvertedPages, converted_sheets)


def _read(file: InputFile, as_pages: Reader[Result], as_sheets: Reader[Result]) -> Result:
    format = identify(file)
    for_ole, for_zip, for_others = EXTENSIONS[format.name]
    extension = for_ole if file.is_ole else for_zip if file.is_zip else for_others
    # It is a binary file from before Office used OLE.
    if extension == "xml" and file.xml_root is None:
        extension = format.name
    if _lacks_end_tag(file):
        # LibreOffice would draw whatever is left, as if it were whole.
        raise Damaged("it has no end tag")
    flags = _start_of(file, "WordDocument")[WORD_FLAGS_AT : WORD_FLAGS_AT + 2]
    if int.from_bytes(flags, "little") & WORD_IS_ENCRYPTED:
        raise encrypted()
    if POWERPOINT_ENCRYPTED_USER in _start_of(file, "Current User"):
        raise encrypted()
    if extension == "vsdx":
        with suppress(*DAMAGE):  # LibreOffice has the last word on a damaged drawing.
            file = with_theme_applied(file)
    try:
        return (as_sheets if format.family == "sheet" else as_pages)(file, extension)
    except Damaged:
        # We check only after a failure, because a workbook that is merely protected from change has
        # a standard password, which LibreOffice knows.
        if _has_password_record(_start_of(file, "Workbook") or _start_of(file, "Book")):
            raise encrypted() from None
        raise


def _lacks_end_tag(file: InputFile) -> bool:
    if (root := file.xml_root) is None:
        return False
    return f"{local_name(root)}>".encode() not in file.tail(4096).replace(b"\0", b"")


def _start_of(file: InputFile, stream: str) -> bytes:
    if not (file.is_ole and file.ole.exists(stream)):
        return b""
    with decoding():
        return bytes(file.ole.openstream(stream).read(256))


def _has_password_record(workbook: bytes) -> bool:
    return any(kind == PASSWORD for kind, _, _ in xls_records(workbook))
