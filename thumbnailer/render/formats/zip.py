"""A ZIP, rendered as a list of its files. Nothing is unpacked."""

import struct
import zipfile
import zlib

from ..toolkit.document import Document
from ..toolkit.file_tree import ArchiveMember, Directory, open_directory
from ..toolkit.input_file import InputFile
from ..toolkit.plain_text import decode
from ..toolkit.zipped import IS_ENCRYPTED

HAS_UTF8_NAME = 0x800
UNICODE_PATH_FIELD = 0x7075


def open(file: InputFile) -> Document:
    return open_directory(file, Directory(members_of(file.zip.entries)))


def members_of(entries: list[zipfile.ZipInfo]) -> list[ArchiveMember]:
    return [
        ArchiveMember(name, entry.file_size, bool(entry.flag_bits & IS_ENCRYPTED))
        for name, entry in zip(_names(entries), entries, strict=True)
    ]


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    names = [_declared_name(member) for member in members]
    # The other names are in whatever code page the ZIP's maker used. Detecting it works better on
    # all of them together.
    unmarked = {index: members[index].filename for index, name in enumerate(names) if name is None}
    together = "\n".join(name.replace("\n", " ") for name in unmarked.values()).encode("cp437")
    decoded = (decode(together) or "").split("\n") if unmarked else []
    if len(decoded) == len(unmarked):
        unmarked = dict(zip(unmarked, decoded, strict=True))
    return [unmarked[index] if name is None else name for index, name in enumerate(names)]


def _declared_name(member: zipfile.ZipInfo) -> str | None:
    if member.flag_bits & HAS_UTF8_NAME:
        return member.filename
    extra = member.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        body, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == UNICODE_PATH_FIELD:
            checksum = zlib.crc32(member.orig_filename.encode("cp437"))
            # If the checksum differs, a later tool renamed the file and left this field stale.
            if body[1:5] == checksum.to_bytes(4, "little"):
                return body[5:].decode("utf-8", "replace")
    return member.filename if member.filename.isascii() else None
