"""A decoder's whole life: one file, from its first byte to its encoded pictures."""

import os
from typing import BinaryIO, cast

from PIL import Image, ImageFile  # noqa: F401 - imported here, so that no decoder has to

from ...formats.detection import identify
from ...formats.registry import FORMATS
from ...messages import ErrorReport, Expected, Identified, Message, Open, answer_or_raise
from ...toolkit import vips  # noqa: F401 - importing it blocks the loaders that we do not use
from ...toolkit.cover import Cover
from ...toolkit.damage import explain, explain_volume
from ...toolkit.encoding import encode
from ...toolkit.input_file import InputFile
from ...toolkit.judge import final_error, judge
from ...toolkit.remote_file import RemoteFile
from .child_channel import ChildChannel


def serve(parent: ChildChannel) -> None:
    def ask(task: Message, *expected: type[Expected]) -> Expected:
        parent.send(task)
        return answer_or_raise(parent.receive(ErrorReport, *expected), *expected)

    _warm_up()
    request = parent.receive(Open)
    if request.remote_length is None:
        stream: BinaryIO = os.fdopen(parent.descriptors[0], "rb", buffering=0)
    else:
        stream = cast(BinaryIO, RemoteFile(request.payload, request.remote_length, ask))
    file = InputFile(stream, request.name, max(request.sizes), request.limits, ask)
    label = "file"
    try:
        format = identify(file)
        label = format.label
        loaded = [name for name, known in FORMATS.items() if known.is_loaded]
        parent.send(Identified(format=format.name, loaded=loaded))
        parent.send(encode(judge(format.prepare(file)), request.sizes))
    except Exception as exception:
        error = explain(exception, label, request.limits.max_memory_bytes)
        error = explain_volume(error, file.name)
        parent.send(ErrorReport.of(final_error(error, file.setbacks)))


def _warm_up() -> None:
    """Encode a tiny cover while waiting for the file.

    The first use of each memory page after a fork copies it, and the first use of vips starts
    its threads.
    """
    encode(Cover(Image.new("RGB", (32, 32))), [16]).header()
