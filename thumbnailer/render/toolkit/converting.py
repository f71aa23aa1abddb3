"""Has LibreOffice turn a file into one that the browser renders."""

import io
import zipfile
from dataclasses import replace
from typing import Literal

from ..errors import ErrorCode, Fault, RenderError
from ..messages import Convert, Converted, ConverterTask, Counted, Expected, OpenInConverter
from .damage import Damaged
from .handles import handle_for
from .input_file import InputFile


class ConverterDocument:
    """It raises `Damaged` if LibreOffice cannot read it, and `unsupported` if that is missing."""

    def __init__(self, file: InputFile, extension: str, *, is_optional: bool = False) -> None:
        """`extension` helps LibreOffice to choose its reader."""
        self._handle = handle_for(self)
        self._is_optional = is_optional or file.is_figure
        task = OpenInConverter(
            extension=extension,
            handle=self._handle,
            is_optional=self._is_optional,
            payload=file.payload(),
        )
        counted = _ask(file, task, Counted)
        self.count, self.outline = counted.pages, counted.outline

    def convert(self, file: InputFile, to: Literal["pdf", "xlsx"], page: int = 1) -> InputFile:
        """Return one page as a PDF, or all as a workbook, with the size that `file` wants."""
        task = Convert(handle=self._handle, to=to, page=page, is_optional=self._is_optional)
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
