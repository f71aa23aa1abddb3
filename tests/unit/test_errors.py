"""An error is the same value wherever it travels, and a child's messages are bounded."""

import errno
import pickle
import socket

import pytest

from thumbnailer.errors import Unavailable
from thumbnailer.render import ErrorCode, Fault, RenderError, SetupError
from thumbnailer.render.engines.sandbox.parent_channel import ParentChannel
from thumbnailer.render.errors import as_error
from thumbnailer.render.messages import (
    FRAME,
    Convert,
    Converted,
    Encoded,
    EncodedFile,
    ErrorReport,
    Identified,
    NoteFallback,
    OpenInTab,
    ReadRange,
    parse_header,
)

ERRORS = [
    RenderError(ErrorCode.CORRUPT, "Damaged.", cause="here", detail="é"),
    RenderError(ErrorCode.CORRUPT, "Refused.", fault=Fault.ENGINE),
    SetupError("No room.", cause="there"),
]


@pytest.mark.parametrize("error", [*ERRORS, Unavailable("Down.")])
def test_error_survives_pickle(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize("error", ERRORS)
def test_error_survives_a_message(error):
    fields = ErrorReport.of(error).model_dump_json().encode()
    copy = parse_header(b"ErrorReport", fields, ErrorReport).error()
    assert (type(copy), vars(copy)) == (type(error), vars(error))


def test_any_message_can_be_reported():
    report = ErrorReport.of(SetupError("No such path: /é\n" + "x" * 999))
    assert report.message.startswith(r"No such path: /\xe9\n")


@pytest.mark.parametrize(
    ("exception", "fault"),
    [
        (OSError(errno.EMFILE, "private"), Fault.MACHINE),
        (OSError(errno.ENOSPC, "private"), Fault.MACHINE),
        (MemoryError(), Fault.MACHINE),
        (OSError(errno.EBADF, "private"), Fault.BUG),
        (KeyError("private"), Fault.BUG),
    ],
)
def test_whose_fault_an_unexpected_exception_is(exception, fault):
    assert as_error(exception).fault is fault


@pytest.mark.parametrize(
    ("message", "size", "refusal"),
    [
        (Identified(format="gif", loaded=[]), 1, ValueError),
        (ReadRange(start=0, size=1), 1, ValueError),
        (NoteFallback(cause=""), 1, ValueError),
        (ErrorReport.of(ERRORS[0]), 1, ValueError),
        (
            Encoded(files=[EncodedFile(width=1, height=1, length=1)], placeholder="a"),
            2**27,
            ValueError,
        ),
        (OpenInTab(script="pdf", handle=1), 2**27, RenderError),
        (OpenInTab(script="pdf", handle=1), 2**27, RenderError),
        (Convert(handle=1, to="pdf"), 2**27, RenderError),
        (Converted(), 2**27, RenderError),
    ],
    ids=lambda value: type(value).__name__,
)
async def test_overlong_payload_is_refused_before_it_is_read(message, size, refusal):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        header = message.header()
        theirs.sendall(FRAME.pack(*FRAME.unpack_from(header)[:2], size) + header[FRAME.size :])
        theirs.shutdown(socket.SHUT_WR)
        with pytest.raises(refusal):
            await ParentChannel(ours, max_file_bytes=2**20).receive(type(message))
