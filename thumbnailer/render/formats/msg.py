"""Outlook's messages: an OLE file with a stream for each property."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from ..toolkit import mime
from ..toolkit.charsets import codec_of, decode_as
from ..toolkit.damage import decoding
from ..toolkit.document import Document
from ..toolkit.input_file import InputFile
from .mail.content import Mail
from .mail.document import open_mail
from .mail.internet import add_body, add_signed_body
from .mail.outlook import CC, TO, Attachment, add_meeting, add_outlook_body

MESSAGE_CLASS, SUBJECT, SENDER, SENDER_ADDRESS = 0x001A, 0x0037, 0x0C1A, 0x0C1F
SENT_AT, RECEIVED_AT, START, END = 0x0039, 0x0E06, 0x0060, 0x0061
TEXT, RTF, HTML, CODE_PAGE, HTML_CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FFD, 0x3FDE
CONTENT, CONTENT_ID, MEDIA_TYPE = 0x3701, 0x3712, 0x370E
NAMES = (0x3707, 0x3704, 0x3001)
# These are named properties, to which each file gives numbers of its own.
NAMED_LOCATION, NAMED_START, NAMED_END = 0x8208, 0x820D, 0x820E
NAME_TABLE, NAME_ENTRY = "__nameid_version1.0/", struct.Struct("<IHH")
UNICODE, BYTES, BINARY = 0x001F, 0x001E, 0x0102
PROPERTIES_START, PROPERTY = 32, struct.Struct("<2xH4xQ")


def open(file: InputFile) -> Document:
    return open_mail(file, lambda: [_read])


def _read(file: InputFile, is_whole: bool) -> Mail:
    with decoding():
        message = MessageProperties(file)
        mail = Mail(file, is_whole, message.text(SUBJECT), to=message.text(TO), cc=message.text(CC))
        address = message.text(SENDER_ADDRESS)
        mail.sender = message.text(SENDER) or address
        mail.sender_address = (
            address if "@" in address else ""
        )  # Exchange's own are not for people.
        mail.date = message.time(SENT_AT) or message.time(RECEIVED_AT)
        kind, attachments = message.text(MESSAGE_CLASS), list(message.attachments())
        html = message.text(HTML) or message.decoded(message.content(HTML), HTML_CODE_PAGE)
        packed_rtf, text = message.content(RTF), message.text(TEXT)
        start = message.time(message.named(NAMED_START)) or message.time(START)
        end = message.time(message.named(NAMED_END)) or message.time(END)
        place = message.text(message.named(NAMED_LOCATION))
    if ".smime" in kind.lower() and len(attachments) == 1:
        # Outlook keeps a signed or encrypted message whole, as its only attachment.
        if (wrapped := attachments[0].read()).startswith(b"0"):
            add_signed_body(mail, wrapped)
        else:
            add_body(mail, mime.parse(wrapped))
    else:
        add_outlook_body(mail, html, packed_rtf, text, attachments)
    add_meeting(mail, kind, start, end, place)
    return mail


class MessageProperties:
    def __init__(self, file: InputFile) -> None:
        self._ole = file.ole
        fixed = self._ole.openstream("__properties_version1.0").read()[PROPERTIES_START:]
        self._numbers = dict(_records(PROPERTY, fixed))

    def content(self, id: int, kind: int = BINARY, folder: str = "") -> bytes:
        path = f"{folder}__substg1.0_{id:04X}{kind:04X}"
        with decoding():
            return bytes(self._ole.openstream(path).read()) if self._ole.exists(path) else b""

    def text(self, id: int, folder: str = "") -> str:
        if wide := self.content(id, UNICODE, folder):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        return self.decoded(self.content(id, BYTES, folder), CODE_PAGE)

    def decoded(self, content: bytes, label: int) -> str:
        """`label` is the property that has the code page."""
        return decode_as(content.rstrip(b"\0"), codec_of(self._numbers.get(label, 0) & 0xFFFF))

    def time(self, id: int) -> datetime | None:
        with suppress(OverflowError):
            if ticks := self._numbers.get(id):
                return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
        return None

    def named(self, name: int) -> int:
        """Return this file's number for a named property, or 0, which no property has."""
        entries = _records(NAME_ENTRY, self.content(3, BINARY, NAME_TABLE))
        # An odd kind means that the entry's name is a text, and not a number.
        found = (index for number, kind, index in entries if number == name and not kind % 2)
        return next((0x8000 + index for index in found), 0)

    def attachments(self) -> Iterator[Attachment]:
        folders = {path[0] for path in self._ole.listdir() if path[0].startswith("__attach")}
        for folder in sorted(f"{name}/" for name in folders):
            yield Attachment(
                next(filter(None, (self.text(id, folder) for id in NAMES)), ""),
                self.text(MEDIA_TYPE, folder),
                self.text(CONTENT_ID, folder).strip("<>"),
                partial(self.content, CONTENT, BINARY, folder),
            )


def _records(layout: struct.Struct, content: bytes) -> Iterator[tuple[Any, ...]]:
    return layout.iter_unpack(content[: len(content) // layout.size * layout.size])
