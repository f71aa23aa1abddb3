"""A decoder's whole life: one file, from its first byte to its encoded images."""

import os
from functools import cache, partial
from typing import BinaryIO, cast

from PIL import Image, ImageFile  # noqa: F401 - imported here, so that no decoder has to

from ...formats.detection import identify
from ...formats.format import Format
from ...formats.registry import FORMATS
from ...messages import (
    Counted,
    CountPages,
    ErrorReport,
    Expected,
    Identified,
    Identify,
    Message,
    Noted,
    Open,
    RenderPage,
    answer_or_raise,
)
from ...options import MAX_SIZE
from ...toolkit import vips  # noqa: F401 - importing it blocks the loaders that we do not use
from ...toolkit.damage import explain, explain_volume
from ...toolkit.document import Document
from ...toolkit.encoding import encode
from ...toolkit.input_file import InputFile
from ...toolkit.judge import final_error, judge
from ...toolkit.page_image import PageImage
from ...toolkit.page_text import encode_text
from ...toolkit.remote_file import RemoteFile
from ...toolkit.workarounds import WorkaroundLog
from .child_channel import ChildChannel

LastPage = dict[tuple[int | None, int], PageImage]
"""The image that was rendered last, if any, by its number and size."""


def serve(parent: ChildChannel) -> None:
    def ask(task: Message, *expected: type[Expected]) -> Expected:
        parent.send(task)
        return answer_or_raise(parent.receive(ErrorReport, *expected), *expected)

    _warm_up()
    request = parent.receive(Identify)
    if request.remote_length is None:
        stream: BinaryIO = os.fdopen(parent.descriptors[0], "rb", buffering=0)
    else:
        stream = cast(BinaryIO, RemoteFile(request.payload, request.remote_length, ask))
    file = InputFile(stream, request.name, MAX_SIZE, request.limits, ask)
    file.has_changed_engine = request.has_changed_engine
    file.workarounds = WorkaroundLog(
        frozenset(request.without_workarounds), request.lists_workarounds
    )
    try:
        format = identify(file)
    except Exception as exception:
        return parent.send(_report(exception, file, "file"))
    loaded = [name for name, known in FORMATS.items() if known.is_loaded]
    parent.send(Identified(format=format.name, loaded=loaded))
    document = cache(partial(format.open, file))
    last: LastPage = {}
    while True:
        question = parent.receive(Open, RenderPage, CountPages)
        try:
            answer = _answer(question, document(), format, last)
            # A thumbnail can be retried later, but a page would be cached beside better ones.
            is_thumbnail = isinstance(question, RenderPage) and question.page is None
            if file.setbacks and not is_thumbnail:
                raise file.setbacks[0]
        except Exception as exception:
            answer = _report(exception, file, format.label)
        parent.send(answer)


def _answer(question: Message, document: Document, format: Format, last: LastPage) -> Message:
    match question:
        case RenderPage(page=page, sizes=sizes):
            size = max(sizes)
            # A page's text often comes right after its image, which need not be rendered again.
            rendered = last.pop((page, size), None) if question.format == "text" else None
            last.clear()
            rendered = rendered or (document.page(page, size) if page else document.thumbnail(size))
            last[page, size] = rendered
            if rendered.format and FORMATS[rendered.format].module_name != format.module_name:
                rendered.format = None  # That is the format of a file inside this one.
            if question.format == "text":
                encoded = encode_text(judge(rendered))
            else:
                encoded = encode(judge(rendered), sizes, question.format)
            return encoded.model_copy(
                update={"workarounds": sorted(document.file.workarounds.used)}
            )
        case CountPages():
            last.clear()  # Counting may move the document to another engine.
            count, outline = document.count(), document.outline
            return Counted(pages=count, outline=outline, incomplete=document.is_incomplete)
    return Noted()


def _report(exception: Exception, file: InputFile, label: str) -> ErrorReport:
    error = explain_volume(explain(exception, label, file.limits.max_memory_bytes), file.name)
    return ErrorReport.of(final_error(error, file.setbacks))


def _warm_up() -> None:
    """Encode a tiny image while waiting for the file.

    The first use of each memory page after a fork copies it, and the first use of vips starts
    its threads.
    """
    encode(PageImage(Image.new("RGB", (32, 32))), [16]).header()
