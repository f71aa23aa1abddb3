"""The thumbnail and pages of one message, or of a mailbox's messages in turn."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from ...errors import Fault, RenderError
from ...messages import Loss
from ...toolkit.card import Card, web_page_of
from ...toolkit.damage import DAMAGE
from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.page_image import PageImage
from ...toolkit.paging import Page, Paperless, Section, unreadable
from ...toolkit.web_pages import WINDOW, web_pages
from .content import Mail
from .thumbnail import BADGE_COLOUR, render_thumbnail

# Each message is laid out before the pages can be counted.
MAX_MESSAGES = 30
# Whatever the body has lost, the header still makes a true image, so a loss counts for at most this
# share.
MAX_LOST_SHARE = 0.1

Reader = Callable[[InputFile, bool], Mail]
"""It reads one message, and is told whether all of it is wanted."""


def open_mail(file: InputFile, messages: Callable[[], Iterable[Reader]]) -> Document:
    def thumbnail(file: InputFile) -> PageImage:
        mail = next(iter(messages()))(file, False)
        return _with_losses(mail, render_thumbnail(mail))

    return Paperless(file, thumbnail, lambda file: _sections(file, messages()))


def _sections(file: InputFile, messages: Iterable[Reader]) -> Iterator[Section]:
    for index, read in enumerate(messages):
        if index == MAX_MESSAGES:
            yield Section([], is_cut=True)
            return
        try:
            mail = read(file.afresh(file.size), True)
        except (RenderError, *DAMAGE) as error:
            if not index or getattr(error, "fault", Fault.FILE) is not Fault.FILE:
                raise
            yield unreadable(error)
        else:
            yield _section(mail)


def _section(mail: Mail) -> Section:
    def render(page: Page, size: int) -> PageImage:
        return _with_losses(mail, page(size))

    cards = [_header(mail)]
    if mail.invitation:
        cards.append(replace(mail.invitation, note=mail.invitation.note * mail.is_blank))
    window = WINDOW._replace(fits_pictures=True)
    section = web_pages(mail.file, mail.body, window, web_page_of(cards))
    is_cut = section.is_cut or any(loss.reason == "limit" for loss in mail.file.losses)
    return Section([partial(render, page) for page in section.pages], is_cut=is_cut)


def _header(mail: Mail) -> Card:
    """A Bcc is never read, so it cannot show."""
    has_both = mail.sender_address not in ("", mail.sender)
    facts = [
        ("From", f"{mail.sender} <{mail.sender_address}>" if has_both else mail.sender),
        ("To", mail.to),
        ("Cc", mail.cc),
        ("Date", f"{mail.date.day} {mail.date:%B %Y, %H:%M %Z}" if mail.date else ""),
        ("Attached", ", ".join(mail.attachments)),
    ]
    return Card(BADGE_COLOUR, "", mail.subject.strip() or "(No subject)", facts=facts)


def _with_losses(mail: Mail, rendered: PageImage) -> PageImage:
    losses = (
        Loss(reason=loss.reason, share=min(loss.share, MAX_LOST_SHARE))
        for loss in (*mail.file.losses, *rendered.losses)
    )
    return replace(rendered, losses=tuple(losses))
