"""winmail.dat (TNEF), in which Outlook wraps a message's real body and its attachments."""

from datetime import datetime
from functools import partial
from typing import Any

import tnefparse.tnef
from tnefparse import TNEF

from ...toolkit.charsets import codec_of, decode_as
from ...toolkit.damage import Damaged, decoding
from .content import Mail
from .outlook import CC, TO, Attachment, add_meeting, add_outlook_body

SUBJECT, SENDER, SENT_AT, START, END = 0x0037, 0x0C1A, 0x0039, 0x0060, 0x0061
MESSAGE_CLASS, LOCATION, MEDIA_TYPE, CONTENT_ID = 0x001A, 0x8208, 0x370E, 0x3712
HTML_CODE_PAGE, LONG_NAME = 0x3FDE, 0x3707
# Each record has 9 bytes before its content, and a checksum after it.
FILE_HEADER_BYTES, RECORD_BYTES = 6, 11


class _Lenient(bytes):
    """The library decodes slices of the file strictly, and drops every property after a failure."""

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _Lenient(part) if isinstance(index, slice) else part

    def decode(self, encoding: str | None = None, errors: str = "") -> str:
        return decode_as(self, encoding or "")


class _CodePage(int):
    """This replaces the library's class, which takes most code pages for 1252."""

    def codepage(self) -> str:
        return codec_of(self)

    def decode(self, body: bytes | str) -> bytes | str:
        """Leave a body as it is, because the library would use the HTML's code page for any."""
        return body


tnefparse.tnef.Codepage = _CodePage


def add_winmail(mail: Mail, content: bytes) -> None:
    with decoding():
        winmail = TNEF(_Lenient(content), do_checksum=False)
        # The library reads a file that is cut short without a word.
        last = FILE_HEADER_BYTES + sum(record.length for record in winmail.objects[:-1])
        declared = int.from_bytes(content[last + 5 : last + 9], "little")
        is_record = content[last] in (TNEF.LVL_MESSAGE, TNEF.LVL_ATTACHMENT)
        if is_record and last + RECORD_BYTES + declared > len(content):
            raise Damaged("a record runs past the end of the file")
        values = {record.name: record.data for record in winmail.msgprops}
        values |= _values(winmail.mapiprops)
        attachments = [
            _attachment(attachment, winmail.codepage) for attachment in winmail.attachments
        ]
        packed_rtf = _packed_rtf(winmail)
        html_codec = codec_of(values[HTML_CODE_PAGE]) if HTML_CODE_PAGE in values else None
    # A body that has a record of its own is in the file's code page, like every other record.
    has_body_record = any(record.data is winmail.body for record in winmail.objects)
    html = _text(winmail.htmlbody, html_codec)
    text = _text(winmail.body, winmail.codepage if has_body_record else html_codec)
    if html or packed_rtf or text:
        # The body outside the winmail.dat is only a plain copy of this one.
        mail.sections.clear()
    mail.subject = mail.subject or _text(values.get(SUBJECT) or values.get(TNEF.ATTSUBJECT))
    mail.sender = mail.sender or _text(values.get(SENDER))
    mail.to, mail.cc = mail.to or _text(values.get(TO)), mail.cc or _text(values.get(CC))
    mail.date = mail.date or _time(values.get(SENT_AT) or values.get(TNEF.ATTDATESENT))
    add_outlook_body(mail, html, packed_rtf, text, attachments)
    kind = _text(values.get(MESSAGE_CLASS) or values.get(TNEF.ATTMESSAGECLASS))
    kind = kind.replace("Microsoft Schedule.Mtg", "Schedule.Meeting.")
    add_meeting(
        mail, kind, _time(values.get(START)), _time(values.get(END)), _text(values.get(LOCATION))
    )


def _packed_rtf(winmail: Any) -> bytes:
    """The library strips the zeros from its end, which its checksum counts."""
    packed = bytes(winmail._rtfbody or b"")
    length = min(int.from_bytes(packed[:4], "little") + 4, len(packed) + 16)
    return packed and packed.ljust(length, b"\0")


def _attachment(attachment: Any, codec: str | None) -> Attachment:
    values = _values(attachment.mapi_attrs)
    # The library's own methods take every name for UTF-8.
    name = _text(values.get(LONG_NAME) or attachment._name, codec)
    media_type, content_id = _text(values.get(MEDIA_TYPE)), _text(values.get(CONTENT_ID))
    return Attachment(name, media_type, content_id, partial(bytes, attachment.data))


def _values(properties: list[Any]) -> dict[int, Any]:
    return {each.guid_prop or each.name: each.data for each in properties}


def _text(value: object, codec: str | None = None) -> str:
    if isinstance(value, bytes):
        return decode_as(value.rstrip(b"\0"), codec or "")
    return value.rstrip("\0") if isinstance(value, str) else ""


def _time(value: object) -> datetime | None:
    return value if isinstance(value, datetime) else None
