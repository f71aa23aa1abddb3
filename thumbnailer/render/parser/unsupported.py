"""Names what a file is when we cannot draw it."""

import re

import magic
import olefile

from ..errors import ErrorCode, RenderError
from .document import Document

# A stream inside an OLE container, and the format that it betrays.
OLD_OFFICE = {
    "WordDocument": ("doc", "Word"),
    "Workbook": ("xls", "Excel"),
    "Book": ("xls", "Excel"),
    "PowerPoint Document": ("ppt", "PowerPoint"),
}


def refusal_for(document: Document, package_kind: str | None) -> RenderError:
    if package_kind:
        message = f"{package_kind.upper()} files are not supported."
        return RenderError(ErrorCode.UNSUPPORTED, message, format=package_kind)
    if document.head.startswith(olefile.MAGIC):
        container = olefile.OleFileIO(document.rewound())
        if container.exists("EncryptedPackage"):
            return RenderError(ErrorCode.ENCRYPTED, "The file is protected by a password.")
        if container.exists("__properties_version1.0"):
            return RenderError(ErrorCode.UNSUPPORTED, "Outlook messages are not supported.")
        for stream, (format, program) in OLD_OFFICE.items():
            if container.exists(stream):
                message = (
                    f"Old binary {program} files (.{format}) are not supported. "
                    f"Save it as .{format}x."
                )
                return RenderError(ErrorCode.UNSUPPORTED, message, format=format)
    # libmagic's description can quote the file; its media type cannot.
    media_type = magic.from_buffer(document.head, mime=True)
    if media_type == "application/octet-stream" or not re.fullmatch(r"[\w.+/-]{3,99}", media_type):
        return RenderError(ErrorCode.UNSUPPORTED, "The file is of no known format.")
    return RenderError(ErrorCode.UNSUPPORTED, f"Files of type {media_type} are not supported.")
