"""Old Office formats, RTF, Visio and Publisher, through LibreOffice.

LibreOffice reports a file with a password as damaged, so we look for passwords ourselves.
"""

from ...errors import encrypted
from ...toolkit.damage import Damaged, decoding
from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.xml import local_name
from ..detection import identify
from .converted import ConvertedDocument
from .saved_results import PASSWORD, xls_records
from .workbook import open_workbook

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


def open(file: InputFile) -> Document:
    format = identify(file)
    for_ole, for_zip, for_others = EXTENSIONS[format.name]
    extension = for_ole if file.is_ole else for_zip if file.is_zip else for_others
    # It is a binary file from before Office used OLE.
    if extension == "xml" and file.xml_root is None:
        extension = format.name
    if _lacks_end_tag(file):
        # LibreOffice would render whatever is left, as if it were whole.
        raise Damaged("it has no end tag")
    flags = _start_of(file, "WordDocument")[WORD_FLAGS_AT : WORD_FLAGS_AT + 2]
    if int.from_bytes(flags, "little") & WORD_IS_ENCRYPTED:
        raise encrypted()
    if POWERPOINT_ENCRYPTED_USER in _start_of(file, "Current User"):
        raise encrypted()
    if format.family != "sheet":
        return ConvertedDocument(file, extension)
    try:
        return open_workbook(file, extension)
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
