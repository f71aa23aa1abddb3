"""The list of a RAR archive's files. libarchive cannot list a solid one, or a volume of several."""

import rarfile

from ..errors import encrypted
from ..toolkit.cover import Cover
from ..toolkit.damage import Damaged, decoding
from ..toolkit.file_tree import ArchiveMember, draw_file_tree
from ..toolkit.input_file import InputFile

# To unpack a comment the library would run a program, which a decoder may not do.
rarfile.RAR_MAX_COMMENT = -1


def draw_rar(file: InputFile) -> Cover:
    headers: list[rarfile.RarInfo] = []
    with decoding():
        archive = rarfile.RarFile(
            file.rewound(), info_callback=headers.append, errors="strict", part_only=True
        )
    entries = [header for header in headers if header.type == rarfile.RAR_BLOCK_FILE]
    if archive.needs_password() and not entries:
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
    return draw_file_tree(file, members, partial_heading="One volume, with" if is_volume else "")
