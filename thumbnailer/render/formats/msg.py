"""Outlook's messages: an OLE file with a stream for each property."""

import re
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import compressed_rtf

from ..messages import Loss
from ..toolkit.cover import Cover
from ..toolkit.damage import Damaged, decoding
from ..toolkit.email_cover import draw_email
from ..toolkit.input_file import InputFile
from ..toolkit.mime import plain_page
from ..toolkit.plain_text import decode
from ..toolkit.web_page import Resource, WebPage

SUBJECT, SENDER, SENDER_ADDRESS, TEXT, RTF, HTML = "0037", "0C1A", "0C1F", "1000", "1009", "1013"
CONTENT, CONTENT_ID, MEDIA_TYPE = "3701", "3712", "370E"
UNICODE, BYTES, BINARY = "001F", "001E", "0102"
SENT_AT, RECEIVED_AT, CODE_PAGE = 0x00390040, 0x0E060040, 0x3FFD0003
PROPERTIES_START, PROPERTY = 32, struct.Struct("<I4xQ")
MAX_RTF_BYTES = 2**20
RTF_TOKEN = re.compile(
    rb"\\([a-z]+)(-?\d{0,9}) ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|[\r\n]+|([^\\{}\r\n]+)", re.S
)
RTF_SPACES = {b"par": b"\n", b"line": b"\n", b"tab": b"\t"}


def prepare(file: InputFile) -> Cover:
    with decoding():
        message = MessageProperties(file)
        ticks = message.numbers.get(SENT_AT) or message.numbers.get(RECEIVED_AT)
        date = None
        with suppress(OverflowError):
            date = (
                datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
                if ticks
                else None
            )
        subject, sender = (
            message.text(SUBJECT),
            message.text(SENDER) or message.text(SENDER_ADDRESS),
        )
        body = _body(message)
        is_body_lost = not body and len(message.content(RTF)) >= MAX_RTF_BYTES
    cover = draw_email(file, subject, sender, date, body)
    if is_body_lost:
        cover.losses += (Loss(reason="limit", share=0),)
    return cover


class MessageProperties:
    def __init__(self, file: InputFile) -> None:
        self.ole = file.ole
        fixed = self.ole.openstream("__properties_version1.0").read()[PROPERTIES_START:]
        self.numbers = dict(
            PROPERTY.iter_unpack(fixed[: len(fixed) // PROPERTY.size * PROPERTY.size])
        )

    def content(self, id: str, kind: str = BINARY, folder: str = "") -> bytes:
        path = f"{folder}__substg1.0_{id}{kind}"
        return bytes(self.ole.openstream(path).read()) if self.ole.exists(path) else b""

    def text(self, id: str, folder: str = "") -> str:
        if wide := self.content(id, UNICODE, folder):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        narrow = self.content(id, BYTES, folder).rstrip(b"\0")
        with suppress(LookupError, ValueError):
            return narrow.decode(f"cp{self.numbers[CODE_PAGE] & 0xFFFF}")
        return decode(narrow) or ""


def _body(message: MessageProperties) -> WebPage | None:
    html = message.text(HTML) or decode(message.content(HTML)) or _html_in_rtf(message.content(RTF))
    if not html:
        return plain_page(text) if (text := message.text(TEXT)) else None
    folders = {f"{path[0]}/" for path in message.ole.listdir() if path[0].startswith("__attach")}
    resources = {
        f"cid:{id}": Resource(
            message.text(MEDIA_TYPE, folder) or "image/png",
            message.content(CONTENT, BINARY, folder),
        )
        for folder in folders
        if (id := message.text(CONTENT_ID, folder).strip("<>")) and id in html
    }
    return WebPage(html, resources)


def _html_in_rtf(packed: bytes) -> str:
    """Extract the HTML that Outlook keeps inside RTF.

    The tags are in `htmltag` groups, and what Outlook added for RTF readers is marked by `htmlrtf`.
    """
    rtf = b""
    with suppress(Damaged), decoding():
        rtf = compressed_rtf.decompress(packed) if 0 < len(packed) < MAX_RTF_BYTES else b""
    if b"\\fromhtml" not in rtf[:200]:
        return ""
    html, is_hidden, outer, to_skip = bytearray(), False, [], 0
    for word, number, code, escaped, brace, text in RTF_TOKEN.findall(rtf):
        piece = bytes.fromhex(code.decode()) or text or RTF_SPACES.get(word, b"")
        if brace == b"{":
            outer.append(is_hidden)
        elif brace:
            is_hidden = outer.pop() if outer else False
        elif escaped == b"*" or word in (b"fonttbl", b"colortbl", b"stylesheet", b"pntext"):
            is_hidden = True
        elif word in (b"htmltag", b"htmlrtf"):
            is_hidden = word == b"htmlrtf" and number != b"0"
        elif word == b"u" and number.strip(b"-") and not is_hidden:
            html += b"&#%d;" % (int(number) % 0x10000)
            to_skip = 1
        elif not is_hidden and (piece or escaped in (b"\\", b"{", b"}")):
            html += (piece or escaped)[to_skip:]
            to_skip = 0
    code_page = re.search(rb"\\ansicpg(\d+)", rtf[:200])
    with suppress(LookupError):
        return html.decode(f"cp{int(code_page[1]) if code_page else 1252}", "replace")
    return html.decode("cp1252", "replace")
