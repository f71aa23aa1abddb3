"""EMF and WMF, which LibreOffice puts on a page of their own shape."""

from dataclasses import replace

from ..errors import ErrorCode, RenderError
from ..toolkit.converting import convert
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile
from .registry import FORMATS


def prepare(file: InputFile) -> Cover:
    extension = "emf" if file.head[40:44] == b" EMF" else "wmf"
    cover = FORMATS["pdf"].prepare(convert(file, extension, "pdf"))
    if cover.is_flat and not file.is_figure:
        raise RenderError(ErrorCode.EMPTY, "The metafile draws nothing.")
    return replace(cover, pages=None, engine="libreoffice")
