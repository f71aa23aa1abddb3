"""Internet mail: an EML file, the first message of an mbox, or Apple Mail's EMLX."""

import email.utils
import re
from contextlib import suppress
from email.message import EmailMessage

from ..errors import ErrorCode, RenderError
from ..toolkit.cover import Cover
from ..toolkit.damage import Damaged, decoding
from ..toolkit.email_cover import draw_email
from ..toolkit.input_file import InputFile
from ..toolkit.mime import body_of, read_message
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


def prepare(file: InputFile) -> Cover:
    headers = HEADERS.match(file.head)
    message = read_message(file, headers.start(2) if headers else 0)
    kind = message.get_content_type()
    if kind == "multipart/encrypted" or "enveloped-data" in _header(message, "Content-Type"):
        raise RenderError(ErrorCode.ENCRYPTED, "The message is encrypted.")
    name, address = email.utils.parseaddr(_header(message, "From"))
    date = None
    with suppress(ValueError, OverflowError):
        date = email.utils.parsedate_to_datetime(_header(message, "Date"))
    return draw_email(file, _header(message, "Subject"), name or address, date, body_of(message))


def _header(message: EmailMessage, name: str) -> str:
    with suppress(Damaged), decoding():
        return str(message.get(name, ""))
    return ""
