"""Makes LibreOffice show the text that was saved for a field, a date, a number or a formula.

It would work them out again, with the name of its scratch copy, today's date and American formats.
"""

import io
import re
import struct
from collections.abc import Callable
from functools import partial

import olefile

from ..toolkit.converting import with_entries
from ..toolkit.damage import decoding
from ..toolkit.input_file import InputFile
from ..toolkit.xml import local_name
from . import saved_results

# Word's name and number for each field that depends on the file's name, the clock or the locale.
WORD_FIELDS = {
    b"CREATEDATE": 21,
    b"SAVEDATE": 22,
    b"PRINTDATE": 23,
    b"FILENAME": 29,
    b"DATE": 31,
    b"TIME": 32,
}
# LibreOffice keeps the saved text of a field that it does not know.
UNKNOWN_NAME, UNKNOWN_NUMBER = rb"\1SAVED", 35
_NAMES = rb"(?:%s)\b" % b"|".join(WORD_FIELDS)
RTF_FIELD = re.compile(rb"(\\fldinst(?:[\s{}]|\\[a-z]++-?\d*+){0,200}+)(?i:%s)" % _NAMES)
XML_FIELD = re.compile(
    rb"""(<\w+:(?:instrText\b[^<>]*+>|fldSimple\s[^<>]*?instr=["'])\s*+)(?i:%s)""" % _NAMES
)
WORD_STORY = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
SHEET, BINARY_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml"), re.compile(r"xl/.*sheet\d*\.bin")

# These are places in the header of a DOC, from Word 97 on.
DOC_VERSION_AT, DOC_FLAGS_AT, DOC_LISTS_AT = 2, 10, 154
WORD_97, USES_SECOND_TABLE = 0xC1, 0x200
# The header's lists of the fields in the body, headers, footnotes, endnotes and text boxes.
DOC_FIELD_LISTS = (16, 17, 18, 48, 57, 59)
FIELD_START = 0x13

# A date style with either attribute gives way to the reader's locale.
LOCAL_DATE_STYLE = re.compile(rb"<\w+:(?:date|time)-style\s[^<>]*+>")
FOLLOWS_LOCALE = re.compile(rb"""\s\w+:(?:automatic-order|format-source)=["'][^"']*["']""")
ODF_FIELD = re.compile(
    rb"<(\w+):(file-name|(?:creation-|modification-|print-)?(?:date|time))"
    rb"\s[^<>]*+(?<!/)>([^<]++)</\1:\2>"
)
ODF_CELL = re.compile(rb"<\w+:table-cell\s[^<>]*+(?<!/)>(?=\s*+<\w+:p\b[^<>]*+(?<!/)>)")
CELL_VALUE = re.compile(rb"""\s\w+:(?:formula|value-type|(?:\w+-)?value)=(?:"[^"]*"|'[^']*')""")


def with_saved_fields(file: InputFile, extension: str) -> InputFile:
    """Return the file itself if it has nothing that LibreOffice would work out again."""
    match extension:
        case "doc" if file.is_ole:
            return _frozen_doc(file)
        case "xls" if file.is_ole:
            return _frozen_xls(file)
        case "xlsx":
            return _rewritten(file, saved_results.frozen_xlsx_sheet, SHEET)
        case "xlsb":
            return _rewritten(file, saved_results.frozen_xlsb_sheet, BINARY_SHEET)
        case "xml" if file.xml_root is not None and local_name(file.xml_root) == "Workbook":
            return _rewritten(file, saved_results.frozen_xml_workbook)
        case "rtf":
            return _rewritten(file, partial(RTF_FIELD.sub, UNKNOWN_NAME))
        case "xml" | "docx":
            return _rewritten(file, partial(XML_FIELD.sub, UNKNOWN_NAME), WORD_STORY)
        case "odt" | "odp" | "odg" | "ods" | "fodt" | "fodp" | "fodg" | "fods":
            freeze = partial(_frozen_odf, is_sheet=extension.endswith("ods"))
            return _rewritten(file, freeze, re.compile(r"(content|styles)\.xml"))
    return file


def _rewritten(
    file: InputFile, change: Callable[[bytes], bytes], entries: re.Pattern[str] | None = None
) -> InputFile:
    """Change a flat file, or the matching entries of a zipped one."""
    if entries and file.is_zip:
        contents = (
            (name, file.zip.read(name)) for name in file.zip.names if entries.fullmatch(name)
        )
        return with_entries(
            file, {name: new for name, old in contents if (new := change(old)) != old}
        )
    new = change(old := file.rewound().read())
    return file if new == old else file.with_content(new)


def _frozen_odf(xml: bytes, *, is_sheet: bool) -> bytes:
    xml = LOCAL_DATE_STYLE.sub(lambda tag: FOLLOWS_LOCALE.sub(b"", tag[0]), xml)
    if is_sheet:  # Its cells keep their values, which formulas and charts need.
        return saved_results.frozen_ods(xml)
    xml = ODF_FIELD.sub(rb"\3", xml)
    # A flat file holds its charts' data as tables too, and those need their values.
    pieces = re.split(rb"(?s)(<\w+:chart\b.*?(?:</\w+:chart>|\Z))", xml)
    pieces[::2] = [
        ODF_CELL.sub(lambda tag: CELL_VALUE.sub(b"", tag[0]), each) for each in pieces[::2]
    ]
    return b"".join(pieces)


def _frozen_doc(file: InputFile) -> InputFile:
    """A DOC gives each field's kind as a number, in lists that are kept apart from the text."""
    with decoding():
        header = file.ole.openstream("WordDocument").read(1024)
        version, flags = (
            struct.unpack_from("<H", header, at)[0] for at in (DOC_VERSION_AT, DOC_FLAGS_AT)
        )
        if version < WORD_97:
            return file
        name = "1Table" if flags & USES_SECOND_TABLE else "0Table"
        table = bytearray(saved := file.ole.openstream(name).read())
        for index in DOC_FIELD_LISTS:
            start, size = struct.unpack_from("<II", header, DOC_LISTS_AT + 8 * index)
            # A list has the marks' positions, and one more, and then two bytes for each mark.
            marks = start + 4 * ((size - 4) // 6 + 1)
            for at in range(marks, min(start + size, len(table)) - 1, 2):
                if table[at] & 0x1F == FIELD_START and table[at + 1] in WORD_FIELDS.values():
                    table[at + 1] = UNKNOWN_NUMBER
        return file if table == saved else _with_stream(file, name, bytes(table))


def _frozen_xls(file: InputFile) -> InputFile:
    with decoding():
        name = "Workbook" if file.ole.exists("Workbook") else "Book"
        frozen = saved_results.frozen_xls(saved := file.ole.openstream(name).read())
        return file if frozen == saved else _with_stream(file, name, frozen)


def _with_stream(file: InputFile, name: str, content: bytes) -> InputFile:
    """Return a copy of an OLE file in which one stream has other content of the same length."""
    copy = io.BytesIO(file.rewound().read())
    olefile.OleFileIO(copy, write_mode=True).write_stream(name, content)
    return file.with_content(copy.getvalue())
