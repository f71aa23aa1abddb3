"""Photoshop images."""

from ..errors import ErrorCode, RenderError
from ..toolkit import pillow
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile

VERSION_AT, DEPTH_AT, HEADER_BYTES = 5, 23, 26


def prepare(file: InputFile) -> Cover:
    head = file.head
    if len(head) > HEADER_BYTES and (head[VERSION_AT] != 1 or head[DEPTH_AT] > 8):
        message = "Photoshop files are supported only as PSD with 8 bits a channel."
        raise RenderError(ErrorCode.UNSUPPORTED, message)
    return pillow.read(file, "PSD")
