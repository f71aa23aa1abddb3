"""The cover of a message: subject, sender and date, above its body. No other header shows."""

import re
from dataclasses import replace
from datetime import datetime

from PIL import Image

from .document import Document
from .paper import FAINT_INK, PORTRAIT, SANS, Lettering, Paper, printable, span
from .picture import Picture
from .web_page import WebPage, photograph

MARGIN, BADGE, SUBJECT_LINES_HEIGHT = 20, 38, 58
BAND, RULE, BADGE_COLOUR = "#eef3fa", "#c9d6e8", "#3b6db3"
# Mail is designed for about this many CSS pixels.
BODY_WIDTH = 640
# As mail programs show what sets no style of its own. It goes after any doctype.
STYLE = '<style>:where(body) { margin: 16px 32px; font-family: "Noto Sans", sans-serif }</style>'
DOCTYPE = re.compile(r"(\s*<!doctype[^>]*>)?", re.IGNORECASE)
# Whatever the body has lost, the header is still a true cover.
MOST_LOST = 0.1


def draw_letter(
    document: Document, subject: str, sender: str, date: datetime | None, body: WebPage | None
) -> Picture:
    """The header is set apart from the body, whose styles could otherwise hide or forge it."""
    paper = Paper(PORTRAIT)
    title = span(_one_line(subject) or "(No subject)", bold=True)
    heading = Lettering(title, SANS, 21, wrap_at=paper.width - 2 * MARGIN)
    top = 14 + min(heading.top + heading.ink.height + 4, SUBJECT_LINES_HEIGHT)
    height = top + BADGE + 22
    paper.shapes.rectangle((-1, -1, paper.width, height), BAND, RULE, 2)
    paper.write(heading, MARGIN, 14, paper.width, top)

    sender, top = _one_line(sender), top + 8
    paper.shapes.ellipse((MARGIN, top, MARGIN + BADGE, top + BADGE), BADGE_COLOUR)
    initial = next((it for it in sender.upper() if it.isalnum()), "?")
    letter = Lettering(span(initial, "white", bold=True), SANS, 20)
    paper.write(
        letter, MARGIN + (BADGE - letter.ink.width) // 2 - letter.left, top + 5, paper.width, height
    )
    day = f"{date.day} {date:%B %Y, %H:%M}" if date else ""
    for markup, size, down in (span(sender), 16, -2), (span(day, FAINT_INK), 14, 19):
        line = Lettering(markup, SANS, size)
        paper.write(line, MARGIN + BADGE + 10, top + down, paper.width - MARGIN // 2, height)

    cover, room = paper.picture(), (paper.width, paper.height - height)
    if body:
        body = body._replace(markup=DOCTYPE.sub(lambda it: it[0] + STYLE, body.markup, count=1))
        photo = photograph(document, body, BODY_WIDTH, BODY_WIDTH * room[1] // room[0])
        cover.image.paste(photo.image.resize(room, Image.Resampling.HAMMING), (0, height + 1))
        if loss := photo.loss:
            cover = replace(
                cover, loss=loss.model_copy(update={"share": min(loss.share, MOST_LOST)})
            )
    return cover


def _one_line(text: str) -> str:
    return " ".join(printable(text[:1000]).split())[:150]
