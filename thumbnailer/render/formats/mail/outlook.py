"""What an Outlook message holds, whether it came as an MSG file or as a winmail.dat."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import compressed_rtf

from ...toolkit.damage import Damaged, decoding
from ...toolkit.inlining import Resource
from . import rich_text
from .content import Mail

# The library that unpacks it is slow.
MAX_RTF_BYTES = 2**20
# These properties list the names of the recipients of each kind.
TO, CC = 0x0E04, 0x0E03
MEETING_CLASSES = ("ipm.appointment", "ipm.schedule.meeting")


class Attachment(NamedTuple):
    name: str
    media_type: str
    content_id: str
    read: Callable[[], bytes]


def add_outlook_body(
    mail: Mail, html: str, packed_rtf: bytes, text: str, attachments: Sequence[Attachment]
) -> None:
    rtf = b"" if html else _unpacked(packed_rtf)
    # If the RTF was made from plain text, that text is the original.
    if rtf and not (text and b"\\fromtext" in rtf[:200]):
        html = rich_text.as_html(rtf)
    if html:
        mail.sections.append(html)
    elif text:
        mail.add_text(text)
    elif packed_rtf:
        mail.file.lose("limit" if len(packed_rtf) >= MAX_RTF_BYTES else "damage", 0)
    for name, media_type, content_id, read in attachments:
        if content_id and f"cid:{content_id}".lower() in html.lower():
            mail.resources[f"cid:{content_id}"] = Resource(media_type or "image/png", read())
        else:
            mail.add_attachment(name, media_type, read)
    if mail.attachments and mail.is_blank:
        mail.show_attached_photos()


def add_meeting(
    mail: Mail, message_class: str, start: datetime | None, end: datetime | None, place: str
) -> None:
    if start and message_class.lower().startswith(MEETING_CLASSES):
        from ..ics import event_card  # Few messages need this module, and it is slow to import.

        mail.invitation = event_card(mail.subject, start, end, "UTC", place)


def _unpacked(packed: bytes) -> bytes:
    with suppress(Damaged), decoding():
        return bytes(compressed_rtf.decompress(packed)) if 0 < len(packed) < MAX_RTF_BYTES else b""
    return b""
