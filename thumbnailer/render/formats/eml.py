"""Internet mail: an EML file, an mbox, or Apple Mail's EMLX."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, filterfalse

from ..errors import ErrorCode, RenderError
from ..toolkit.document import Document
from ..toolkit.input_file import InputFile
from ..toolkit.mime import BLANK_LINE
from .mail.document import open_mail
from .mail.internet import read_internet_mail
from .registry import FORMATS

HEADERS = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(\d+ *\r?\n)?(?:From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+)"
)
# A plain note may start with From and Subject too. Only a mail program writes these headers.
MACHINE_MADE = re.compile(
    rb"^(Received|Message-ID|MIME-Version|Return-Path|Delivered-To|DKIM-Signature|X-Mailer|Bcc):",
    re.I | re.M,
)
ADDRESSED = re.compile(rb"^(From|To|Received):", re.I | re.M)
# Transport headers alone can be longer than the start of a file that detection usually reads.
HEADER_BYTES = 2**17
FIRST_READ_BYTES = 2**16
NEXT_MESSAGE = re.compile(rb"\nFrom .*\n(?=[!-9;-~]+:)")
DELETION_MARKS = [
    re.compile(mark, re.I | re.M)
    for mark in (
        # Thunderbird sets the bit 0x8 of the first, or 0x200000 of the second.
        rb"^X-Mozilla-Status: *[0-9a-f]{3}[89a-f]\s*$",
        rb"^X-Mozilla-Status2: *[0-9a-f]{2}[2367abef][0-9a-f]{5}\s*$",
        # Mutt, Pine and Dovecot write this one.
        rb"^X-Status: *[a-z]*D",
        rb"^X-Evolution: *[0-9a-f]{8}-[0-9a-f]{3}[2367abef]\b",
    )
]


def recognises(file: InputFile) -> bool:
    if not HEADERS.match(file.head):
        return False
    headers = HEADERS.match(file.rewound().read(HEADER_BYTES))
    if not headers or file.extension in (".patch", ".diff"):
        return False
    is_addressed = bool(ADDRESSED.search(headers[2]))
    has_address = re.search(rb"^From:.*@", headers[2], re.I | re.M) and file.extension != ".txt"
    return FORMATS["eml"].has_extension(file.extension) or (
        is_addressed and bool(has_address or MACHINE_MADE.search(headers[2]))
    )


def open(file: InputFile) -> Document:
    return open_mail(file, lambda: (partial(read_internet_mail, each) for each in _messages(file)))


def _messages(file: InputFile) -> Iterator[bytes]:
    """Leave out what wraps or follows each. The next message's headers could show its Bcc."""
    headers = HEADERS.match(file.head)
    start = headers.start(2) if headers else 0
    if headers and (apples_length := headers[1]):
        yield file.rewound().read(min(file.length, headers.end(1) + int(apples_length[:12])))[
            start:
        ]
    elif headers and (b"From " in file.head[:start] or file.extension == ".mbox"):
        kept = filterfalse(_is_deleted, _split_mailbox(file, start))
        if (first := next(kept, None)) is None:
            raise RenderError(ErrorCode.EMPTY, "Every message in the mailbox is marked as deleted.")
        yield from chain([first], kept)
    else:
        yield file.rewound().read()[start:]


def _split_mailbox(file: InputFile, start: int) -> Iterator[bytes]:
    while start < file.length:
        for size in file.growing_sizes(FIRST_READ_BYTES):
            file.stream.seek(start)
            content = file.stream.read(size)
            if (following := NEXT_MESSAGE.search(content)) or len(content) < size:
                break
        yield content[: following.start()] if following else content
        start += following.end() if following else len(content)


def _is_deleted(message: bytes) -> bool:
    """Mail programs only mark a deleted message, until the mailbox is next compacted."""
    headers = BLANK_LINE.split(message, 1)[0]
    return any(mark.search(headers) for mark in DELETION_MARKS)
