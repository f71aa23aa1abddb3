"""Has LibreOffice turn a file into one that our engines draw."""

import io
import zipfile
from dataclasses import replace
from typing import Literal

from ..errors import ErrorCode, Fault, RenderError
from ..messages import (
    Convert,
    Converted,
    ConverterTask,
    ConvertPage,
    Counted,
    Expected,
    KeepInConverter,
)
from .damage import Damaged
from .input_file import InputFile
from .pages import new_handle


def convert(
    file: InputFile, extension: str, to: Literal["pdf", "xlsx"], *, is_optional: bool = False
) -> InputFile:
    """A PDF gets only the first page. `extension` helps LibreOffice to choose its reader.

    Raises `Damaged` if LibreOffice cannot read the file, and `unsupported` if it is not installed.
    """
    is_optional = is_optional or file.is_figure
    task = Convert(extension=extension, to=to, is_optional=is_optional, payload=file.payload())
    return _converted(file, task)


class KeptInConverter:
    """A document that LibreOffice reads once, and then converts pages of. It raises as `convert`
    does.
    """

    def __init__(self, file: InputFile, extension: str, *, is_optional: bool = False) -> None:
        self._handle = new_handle()
        self._is_optional = is_optional
        task = KeepInConverter(
            extension=extension,
            handle=self._handle,
            is_optional=is_optional,
            payload=file.payload(),
        )
        self.count = _ask(file, task, Counted).pages

    def pdf_of(self, file: InputFile, number: int) -> InputFile:
        task = ConvertPage(handle=self._handle, page=number, is_optional=self._is_optional)
        return _converted(file, task)


def _converted(file: InputFile, task: ConverterTask) -> InputFile:
    return replace(file.with_content(_ask(file, task, Converted).payload), is_converted=True)


def _ask(file: InputFile, task: ConverterTask, expected: type[Expected]) -> Expected:
    try:
        return file.ask(task, expected)
    except RenderError as error:
        if error.code == ErrorCode.CORRUPT:
            raise Damaged(error.detail) from None
        if error.fault is not Fault.FILE:
            file.setbacks.append(error)
        raise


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
