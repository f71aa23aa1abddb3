"""A decoder's whole life: one file, from its first byte to its encoded pictures."""

import os
from collections.abc import Callable
from functools import cache
from typing import BinaryIO, cast

from PIL import Image, ImageFile  # noqa: F401 - imported here, so that no decoder has to

from ...formats.detection import identify
from ...formats.format import Format
from ...formats.registry import FORMATS
from ...messages import (
    Counted,
    CountPages,
    DrawPicture,
    ErrorReport,
    Expected,
    Identified,
    Message,
    Noted,
    Open,
    OpenPages,
    answer_or_raise,
)
from ...options import MAX_SIZE
from ...toolkit import vips  # noqa: F401 - importing it blocks the loaders that we do not use
from ...toolkit.cover import Cover
from ...toolkit.damage import explain, explain_volume
from ...toolkit.encoding import encode
from ...toolkit.input_file import InputFile
from ...toolkit.judge import final_error, judge
from ...toolkit.pages import OnePage, Pages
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
    file = InputFile(stream, request.name, MAX_SIZE, request.limits, ask)
    try:
        format = identify(file)
    except Exception as exception:
        return parent.send(_report(exception, file, "file"))
    loaded = [name for name, known in FORMATS.items() if known.is_loaded]
    parent.send(Identified(format=format.name, loaded=loaded))
    pages = cache(lambda: format.open_pages(file) or OnePage(file, format.prepare))
    while True:
        question = parent.receive(OpenPages, DrawPicture, CountPages)
        file.setbacks.clear()
        try:
            answer = _answer(question, file, format, pages)
        except Exception as exception:
            answer = _report(exception, file, format.label)
        parent.send(answer)


def _answer(
    question: Message, file: InputFile, format: Format, pages: Callable[[], Pages]
) -> Message:
    match question:
        case DrawPicture(page=page, sizes=sizes):
            if page is None:
                cover = format.prepare(file.afresh(max(sizes)))
            else:
                cover = pages().page(page, max(sizes))
            return encode(judge(cover), sizes, question.format)
        case CountPages():
            return Counted(pages=pages().count())
    pages()
    return Noted()


def _report(exception: Exception, file: InputFile, label: str) -> ErrorReport:
    error = explain_volume(explain(exception, label, file.limits.max_memory_bytes), file.name)
    return ErrorReport.of(final_error(error, file.setbacks))


def _warm_up() -> None:
    """Encode a tiny cover while waiting for the file.

    The first use of each memory page after a fork copies it, and the first use of vips starts
    its threads.
    """
    encode(Cover(Image.new("RGB", (32, 32))), [16]).header()
