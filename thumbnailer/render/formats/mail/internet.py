"""Reads a message in MIME, choosing among its parts as a mail program would."""

import email.utils
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from functools import partial
from urllib.parse import unquote

from ...errors import ErrorCode, RenderError
from ...toolkit import mime
from ...toolkit.damage import Damaged
from ...toolkit.input_file import InputFile
from .content import Mail, encrypted_message

NAME_AND_ADDRESS = re.compile(r'\s*"?(.*?)"?\s*<([^<>]*)>', re.DOTALL)
CONTENT_ID = re.compile(r"""cid:[^"'<>\s]+""", re.IGNORECASE)
WINMAIL_TYPES = ("application/ms-tnef", "application/vnd.ms-tnef")
# A bounce repeats in these parts, for programs, what its text says.
REPORT_TYPES = (
    "message/delivery-status",
    "message/disposition-notification",
    "text/rfc822-headers",
)
# This limits how deeply wrappers and forwarded messages are opened.
MAX_DEPTH = 4


def read_internet_mail(content: bytes, file: InputFile, is_whole: bool) -> Mail:
    def read(message: Message) -> Mail:
        charset = next(filter(None, map(mime.charset_of, mime.own_parts(message))), None)
        mail = Mail(file, is_whole, mime.header_text(message.get("Subject", ""), charset))
        mail.sender, mail.sender_address = _sender(
            mime.header_text(message.get("From", ""), charset)
        )
        mail.to, mail.cc = (
            mime.header_text(", ".join(message.get_all(name, [])), charset) for name in ("To", "Cc")
        )
        with suppress(ValueError, OverflowError):
            mail.date = email.utils.parsedate_to_datetime(message.get("Date", ""))
        add_body(mail, message)
        return mail

    return mime.read_sparingly(content, read)


def add_body(mail: Mail, message: Message, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        mail.file.lose("limit", 0)
        return
    shown = list(_shown_parts(message))
    markup = {id(part): mime.text_of(part) for part in shown if _is_body(part, "text/html")}
    used = _add_resources(mail, message, "".join(markup.values()))
    forwarded = []
    for part in shown:
        kind, name = part.get_content_type(), mime.file_name(part)
        if kind.startswith("multipart/"):  # Its boundary never appears, so it has no parts.
            mail.file.lose("damage", 0)
        elif id(part) in markup:
            mail.sections.append(markup[id(part)])
            mail.address = mail.address or mime.location_of(part)
        elif _is_body(part, "text/plain"):
            mail.add_text(mime.text_of(part, may_be_cut=not mail.is_whole))
        elif kind == "message/rfc822" and (inner := mime.children(part)):
            forwarded += inner
            subject = mime.header_text(inner[0].get("Subject", ""))
            mail.attachments.append(name or subject or "(No subject)")
        elif kind in REPORT_TYPES:
            continue
        elif _is_wrapper(part, is_whole_message=len(shown) == 1):
            add_signed_body(mail, mime.content_of(part), depth)
        elif id(part) not in used and not _add_special(mail, part):
            is_inline = part.get_content_disposition() != "attachment"
            mail.add_attachment(name, kind, partial(mime.content_of, part), is_inline=is_inline)
    if mail.attachments and mail.is_blank:
        if forwarded:
            _add_forwarded(mail, forwarded[0], depth)
        else:
            mail.show_attached_photos()


def add_signed_body(mail: Mail, wrapper: bytes, depth: int = 0) -> None:
    from ...toolkit.signed import signed_content  # Few messages need it, and it is slow to import.

    add_body(mail, mime.parse(signed_content(wrapper, "message")), depth + 1)


def _shown_parts(part: Message) -> Iterator[Message]:
    kind, children = part.get_content_type(), mime.children(part)
    if kind == "multipart/encrypted":
        raise encrypted_message()
    if part.get_content_maintype() != "multipart" or not children:
        yield part
        return
    if kind == "multipart/signed":
        children = children[:1]
    elif kind == "multipart/appledouble":
        children = children[1:]
    elif kind == "multipart/alternative":
        richest = sorted(children, key=_richness)[-1:]
        children = [
            child
            for child in children
            if child in richest or child.get_content_type() == "text/calendar"
        ]
    elif kind == "multipart/related" and children:
        start = f"cid:{mime.parameter(part, 'start').strip('<>')}"
        root = next((child for child in children if start in mime.addresses_of(child)), children[0])
        attached = (child for child in children if child.get_content_disposition() == "attachment")
        children = [root, *(child for child in attached if child is not root)]
    for child in children:
        yield from _shown_parts(child)


def _richness(alternative: Message) -> int:
    kinds = {
        part.get_content_type() for part in mime.own_parts(alternative) if mime.has_content(part)
    }
    return 2 if "text/html" in kinds else 1 if "text/plain" in kinds else 0


def _is_body(part: Message, kind: str) -> bool:
    return part.get_content_type() == kind and part.get_content_disposition() != "attachment"


def _is_wrapper(part: Message, *, is_whole_message: bool) -> bool:
    """An attachment such as `invoice.pdf.p7m` has the same type, but is only an attachment."""
    name = mime.file_name(part).lower()
    is_cms = part.get_content_type().endswith("pkcs7-mime")
    return is_whole_message and (name in ("smime.p7m", "smime.p7z") or (is_cms and not name))


def _add_resources(mail: Mail, message: Message, markup: str) -> set[int]:
    """Add the parts that the body refers to, and return their identities."""
    wanted = {unquote(address).lower().rstrip(");") for address in CONTENT_ID.findall(markup)}
    used = set()
    for part in mime.own_parts(message):
        addresses, location = mime.addresses_of(part), mime.location_of(part)
        is_named = location and location.rpartition("/")[2] in markup
        if is_named or wanted & {unquote(address).lower() for address in addresses}:
            mail.resources |= dict.fromkeys(addresses, mime.resource_of(part))
            used.add(id(part))
    return used


def _add_special(mail: Mail, part: Message) -> bool:
    """Add an invitation or a winmail.dat. If it is damaged, it counts as any other attachment."""
    # Few messages need these modules, and they are slow to import.
    try:
        if part.get_content_type() == "text/calendar" and not mail.invitation:
            from ..ics import first_event

            mail.invitation = first_event(mime.text_of(part))
            return mail.invitation is not None
        if (
            part.get_content_type() in WINMAIL_TYPES
            or mime.file_name(part).lower() == "winmail.dat"
        ):
            from .winmail import add_winmail

            add_winmail(mail, mime.content_of(part))
            return True
    except Damaged:
        mail.file.lose("damage", 0)
    return False


def _add_forwarded(mail: Mail, message: Message, depth: int) -> None:
    inner = Mail(mail.file, mail.is_whole)
    try:
        add_body(inner, message, depth + 1)
    except RenderError as error:
        if error.code != ErrorCode.ENCRYPTED:
            raise
        return
    mail.sections, mail.resources, mail.address = inner.sections, inner.resources, inner.address


def _sender(header: str) -> tuple[str, str]:
    """Return the name, or the address if there is none, and the address."""
    if found := NAME_AND_ADDRESS.match(header):
        return re.sub(r"\\(.)", r"\1", found[1]) or found[2], found[2]
    name, address = email.utils.parseaddr(header)
    return name or address or header, address
