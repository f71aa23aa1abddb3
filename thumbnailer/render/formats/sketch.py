"""Sketch, drawn from the preview that it carries."""

from ..errors import ErrorCode, RenderError
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile
from .embedded import embedded_cover

PREVIEW = "previews/preview.png"


def prepare(file: InputFile) -> Cover:
    if not file.zip.find(PREVIEW):
        raise RenderError(ErrorCode.UNSUPPORTED, "The Sketch file carries no preview.")
    return embedded_cover(file.zip.read(PREVIEW), file)
