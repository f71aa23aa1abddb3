"""MIME, which both mail and saved web pages are written in."""

import email
import email.parser
import email.policy
import html
import re
from contextlib import suppress
from email.message import EmailMessage, MIMEPart

from .damage import decoding
from .input_file import InputFile
from .plain_text import decode
from .web_page import Resource, WebPage

# Attachments usually come last, and a cover needs none of them.
FIRST_READ_BYTES = 2**20
CONTENT_ID = re.compile(r"""cid:([^"'()<>\s]+)""")
PLAIN_TEXT = (
    "<!doctype html><body style=\"margin: 28px 36px; font: 17px/1.45 'Noto Sans', sans-serif; "
    'color: #1f2328; white-space: pre-wrap; overflow-wrap: anywhere">{}'
)
MAX_PLAIN_CHARACTERS = 10_000


def read_message(file: InputFile, start: int = 0) -> EmailMessage:
    """Parse as much of the message as its body needs."""
    for size in file.growing_sizes(FIRST_READ_BYTES):
        file.stream.seek(start)
        content = file.stream.read(size).lstrip(b"\xef\xbb\xbf \t\r\n")
        with decoding():
            message = email.message_from_bytes(content, policy=email.policy.default)
            if size == file.length or _has_whole_body(message):
                break
    return message


def _has_whole_body(start: EmailMessage) -> bool:
    """Whether this start of a message holds all of the body, and all of the body's pictures."""
    if not (body := start.get_body(("html", "plain"))):
        return False
    if body is start and body.get_content_subtype() == "plain":
        return True  # We have read far more of it than fits on a page.
    if start.get_content_type() != "multipart/mixed":
        return False
    whole = [part for section in list(start.iter_parts())[:-1] for part in section.walk()]
    needed = set(CONTENT_ID.findall(_text_of(body)))
    return any(part is body for part in whole) and needed <= set(map(_content_id, whole))


def body_of(message: EmailMessage) -> WebPage | None:
    """Return its HTML, with the parts that the HTML may refer to, or else its plain text."""
    with decoding():
        if not (body := message.get_body(("html", "plain"))):
            return None
        text = _text_of(body)
        if body.get_content_subtype() != "html":
            return plain_page(text)
        resources = {}
        for part in message.walk():
            content_id = _content_id(part)
            for address in filter(None, [content_id and f"cid:{content_id}", _location(part)]):
                resources[address] = Resource(part.get_content_type(), _content_of(part))
        return WebPage(text, resources, _location(body))


def plain_page(text: str) -> WebPage:
    return WebPage(PLAIN_TEXT.format(html.escape(text.strip()[:MAX_PLAIN_CHARACTERS])))


def _text_of(part: MIMEPart) -> str:
    content = _content_of(part)
    with suppress(LookupError, ValueError):
        return content.decode(part.get_content_charset("undeclared"))
    return decode(content) or content.decode(errors="replace")


def _content_of(part: MIMEPart) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _content_id(part: MIMEPart) -> str:
    return str(part.get("Content-ID", "")).strip("<> ")


def _location(part: MIMEPart) -> str:
    return "".join(str(part.get("Content-Location", "")).split())
