"""TAR (also compressed), 7z and RAR, rendered as a list of their files."""

import os
from collections.abc import Iterator
from itertools import islice

# Otherwise the library would run a program to find libarchive, which a decoder may not do.
os.environ.setdefault("LIBARCHIVE", "libarchive.so.13")

import libarchive

from ..errors import encrypted
from ..toolkit.damage import Damaged
from ..toolkit.document import Document
from ..toolkit.file_tree import MAX_MEMBERS, STOPPED, ArchiveMember, Directory, open_directory
from ..toolkit.input_file import InputFile
from ..toolkit.plain_text import decode
from .rar import rar_directory
from .registry import COMPRESSED

# A compressed TAR has no directory: reaching a name means unpacking all that comes before it.
MAX_UNPACKED_BYTES = 64 * 2**20


def recognises(file: InputFile) -> bool:
    try:
        return any(islice(_members(file, "tar"), 1))
    except libarchive.ArchiveError as error:
        # A file that is cut short before its first name is damaged, whatever it held.
        return "truncated" in str(error.msg)


def open(file: InputFile) -> Document:
    is_rar = file.head.startswith(b"Rar!\x1a\x07")
    return open_directory(file, rar_directory(file) if is_rar else _directory(file))


def _directory(file: InputFile) -> Directory:
    members: list[ArchiveMember] = []
    unpacked, is_compressed = 0, bool(COMPRESSED.compiled.match(file.head))
    try:
        for member in _members(file, "tar" if is_compressed else "all"):
            members.append(member)
            unpacked += member.size * is_compressed
            if len(members) == MAX_MEMBERS or unpacked > MAX_UNPACKED_BYTES:
                return Directory(members, STOPPED)
    except libarchive.ArchiveError as error:
        if "encrypt" in str(error.msg).lower():
            raise encrypted() from None
        raise Damaged(str(error)) from error
    return Directory(members)


def _members(file: InputFile, format: str) -> Iterator[ArchiveMember]:
    with libarchive.stream_reader(file.rewound(), format_name=format) as archive:
        for entry in archive:
            name = entry.pathname or ""
            text = name if isinstance(name, str) else decode(name) or name.decode("latin-1")
            yield ArchiveMember(text.rstrip("/") + "/" * entry.isdir, entry.size or 0, False)
