"""The list of a RAR archive's files. libarchive cannot list a solid one, or a volume of several."""

from contextlib import suppress

import rarfile

from ..errors import encrypted
from ..toolkit.damage import Damaged, decoding
from ..toolkit.file_tree import MAX_MEMBERS, STOPPED, ArchiveMember, Directory
from ..toolkit.input_file import InputFile

# To unpack a comment the library would run a program, which a decoder may not do.
rarfile.RAR_MAX_COMMENT = -1


class ListedEnough(Exception):
    """The library reads the whole directory at once, so only an exception can stop it."""


def rar_directory(file: InputFile) -> Directory:
    headers: list[rarfile.RarInfo] = []
    entries: list[rarfile.RarInfo] = []

    def collect(header: rarfile.RarInfo) -> None:
        (entries if header.type == rarfile.RAR_BLOCK_FILE else headers).append(header)
        if len(entries) == MAX_MEMBERS:
            raise ListedEnough

    is_locked = False
    with decoding(), suppress(ListedEnough):
        options = {"info_callback": collect, "errors": "strict", "part_only": True}
        is_locked = rarfile.RarFile(file.rewound(), **options).needs_password()
    if is_locked and not entries:
        raise encrypted()
    if not headers or any(entry.data_offset + entry.add_size > file.length for entry in entries):
        raise Damaged("a file runs past the end of the archive")
    is_volume = any(
        header.type == rarfile.RAR_BLOCK_MAIN and header.flags & rarfile.RAR_MAIN_VOLUME
        for header in headers
    )
    members = [
        ArchiveMember(entry.filename, entry.file_size, entry.needs_password()) for entry in entries
    ]
    heading = STOPPED if len(members) == MAX_MEMBERS else "One volume, with" if is_volume else ""
    return Directory(members, heading)
