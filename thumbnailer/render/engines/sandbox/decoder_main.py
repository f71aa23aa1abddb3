"""A decoder's whole life: one document, from its first byte to its pictures."""

import os
import traceback
from typing import BinaryIO, cast

from PIL import Image, ImageFile  # noqa: F401 - or each decoder would import it

from ....errors import type_and_place
from ...errors import ErrorCode, RenderError, internal, out_of_memory
from ...formats.detection import identify
from ...formats.registry import FORMATS
from ...messages import Encode, ErrorReport, Expected, Identified, Message, Open
from ...toolkit import vips  # noqa: F401 - it blocks the loaders that we do not use
from ...toolkit.cover import Cover
from ...toolkit.damage import DAMAGE, is_out_of_memory, is_over_xml_limit
from ...toolkit.encoding import encode
from ...toolkit.input_file import InputFile
from ...toolkit.remote_file import RemoteFile
from .child_channel import ChildChannel


def serve(parent: ChildChannel) -> None:
    def ask(task: Message, *expected: type[Expected]) -> Expected:
        parent.send(task)
        return parent.receive(*expected)

    _warm_up()
    request = parent.receive(Open)
    if request.remote_length is None:
        stream: BinaryIO = os.fdopen(parent.descriptors[0], "rb", buffering=0)
    else:
        stream = cast(BinaryIO, RemoteFile(request.payload, request.remote_length, ask))
    file = InputFile(stream, request.name, request.size, request.limits, ask)
    label = "file"
    try:
        format = identify(file)
        label = format.label
        loaded = [name for name, it in FORMATS.items() if it.is_loaded]
        parent.send(Identified(format=format.name, loaded=loaded))
        cover = format.prepare(file)
        parent.send(encode(cover, ask(cover.measured(), Encode).sizes))
    except Exception as error:
        parent.send(ErrorReport.of(_explained(error, label, request.limits.max_memory_bytes)))


def _warm_up() -> None:
    """While it waits. A fork copies each page at its first use, and vips starts threads at its."""
    cover = Cover(Image.new("RGB", (32, 32)))
    cover.measured().header()
    encode(cover, [16]).header()


def _explained(error: Exception, label: str, max_memory_bytes: int) -> RenderError:
    if isinstance(error, RenderError):
        return error
    cause = type_and_place(error.__cause__ or error)
    if is_out_of_memory(error):
        return out_of_memory(max_memory_bytes, cause)
    if is_over_xml_limit(error):
        message = f"The {label} has XML that is nested too deeply, or has too long a text."
        return RenderError(ErrorCode.TOO_LARGE, message, cause=cause, detail=str(error))
    if not isinstance(error, DAMAGE):
        return internal(cause, traceback.format_exc())
    message = f"The {label} is damaged or cut short."
    return RenderError(ErrorCode.CORRUPT, message, cause=cause, detail=traceback.format_exc())
