"""Has this document's LibreOffice turn a file into one that our engines draw."""

from dataclasses import replace
from typing import Literal

from ..errors import ErrorCode, RenderError
from ..messages import Convert, Converted, Refusal
from .damage import Damaged
from .input_file import InputFile


class NoLibreOffice(RenderError):
    def __init__(self) -> None:
        message = (
            "Drawing this file needs LibreOffice. Install its Writer, Calc, Impress and Draw "
            "(on Debian, libreoffice-writer-nogui and so on)."
        )
        super().__init__(ErrorCode.UNSUPPORTED, message)


def convert(
    file: InputFile, extension: str, to: Literal["pdf", "xlsx"], *, is_optional: bool = False
) -> InputFile:
    """A PDF has only the first page. `extension` helps LibreOffice choose its reader."""
    content = file.rewound().read() if file.is_inner else b""
    is_optional = is_optional or file.is_figure
    task = Convert(extension=extension, to=to, is_optional=is_optional, payload=content)
    result = file.ask(task, Converted, Refusal)
    if isinstance(result, Refusal):
        raise NoLibreOffice if result.reason == "absent" else Damaged(result.detail)
    return replace(file.with_content(result.payload), is_converted=True)
