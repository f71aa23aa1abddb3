"""Has LibreOffice turn a file into one that our engines draw."""

import io
import zipfile
from dataclasses import replace
from typing import Literal

from ..errors import ErrorCode, Fault, RenderError
from ..messages import Convert, Converted
from .damage import Damaged
from .input_file import InputFile


def convert(
    file: InputFile, extension: str, to: Literal["pdf", "xlsx"], *, is_optional: bool = False
) -> InputFile:
    """A PDF gets only the first page. `extension` helps LibreOffice to choose its reader.

    Raises `Damaged` if LibreOffice cannot read the file, and `unsupported` if it is not installed.
    """
    content = file.rewound().read() if file.is_inner else b""
    is_optional = is_optional or file.is_figure
    task = Convert(extension=extension, to=to, is_optional=is_optional, payload=content)
    try:
        converted = file.ask(task, Converted)
    except RenderError as error:
        if error.code == ErrorCode.CORRUPT:
            raise Damaged(error.detail) from None
        if error.fault is not Fault.FILE:
            file.setbacks.append(error)
        raise
    return replace(file.with_content(converted.payload), is_converted=True)


def with_entries(file: InputFile, changed: dict[str, bytes]) -> InputFile:
    """Return a copy of a zipped document in which these entries are replaced."""
    if not changed:
        return file
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compresslevel=1) as copy:
        for name in file.zip.names:
            # OpenDocument requires its media type to be stored as it is.
            method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            copy.writestr(name, changed[name] if name in changed else file.zip.read(name), method)
    return file.with_content(buffer.getvalue())
