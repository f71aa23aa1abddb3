"""The cover of a message: subject, sender and date, above its body. No other header shows."""

import re
from datetime import datetime

from ..messages import Loss
from .cover import Cover
from .input_file import InputFile
from .paper import FAINT_INK, PORTRAIT, SANS, Paper, printable, span
from .web_page import WebPage, take_screenshot

MARGIN, BADGE, SUBJECT_LINES_HEIGHT = 20, 38, 58
BAND, RULE, BADGE_COLOUR = "#eef3fa", "#c9d6e8", "#3b6db3"
# Mail is designed for about this many CSS pixels.
BODY_WIDTH = 640
# Mail programs show a body that sets no style of its own like this. It goes after any doctype.
STYLE = '<style>:where(body) { margin: 16px 32px; font-family: "Noto Sans", sans-serif }</style>'
DOCTYPE = re.compile(r"(\s*<!doctype[^>]*>)?", re.IGNORECASE)
# Whatever the body has lost, the header still makes a true cover, so a loss counts for at most this
# share.
MAX_LOST_SHARE = 0.1


def draw_email(
    file: InputFile, subject: str, sender: str, date: datetime | None, body: WebPage | None
) -> Cover:
    """The header is drawn apart from the body, whose styles could otherwise hide or forge it."""
    paper = Paper(PORTRAIT, file.drawing_size)
    title = span(_one_line(subject) or "(No subject)", bold=True)
    heading = paper.typeset(title, SANS, 21, wrap_at=paper.width - 2 * MARGIN)
    top = 14 + min(round(heading.box[3]) + 4, SUBJECT_LINES_HEIGHT)
    height = top + BADGE + 22
    paper.rectangle((0, 0, paper.width, height), BAND)
    paper.rectangle((0, height - 1, paper.width, height + 1), RULE)
    paper.write(heading, MARGIN, 14, paper.width, top)

    sender, top = _one_line(sender), top + 8
    paper.rounded((MARGIN, top, MARGIN + BADGE, top + BADGE), BADGE / 2, BADGE_COLOUR)
    initial = next((character for character in sender.upper() if character.isalnum()), "?")
    letter = paper.typeset(span(initial, "white", bold=True), SANS, 20)
    paper.write(
        letter, MARGIN + (BADGE - letter.box[0] - letter.width) / 2, top + 5, paper.width, height
    )
    day = f"{date.day} {date:%B %Y, %H:%M}" if date else ""
    for markup, size, down in (span(sender), 16, -2), (span(day, FAINT_INK), 14, 19):
        line = paper.typeset(markup, SANS, size)
        paper.write(line, MARGIN + BADGE + 10, top + down, paper.width - MARGIN // 2, height)

    cover, room = paper.cover(), (paper.width, paper.height - height)
    if body:
        body = body._replace(
            markup=DOCTYPE.sub(lambda doctype: doctype[0] + STYLE, body.markup, count=1)
        )
        screenshot = take_screenshot(file, body, BODY_WIDTH, BODY_WIDTH * room[1] // room[0])
        paper.paste(screenshot.image, (0, height + 1, paper.width, paper.height))
        cover.losses = tuple(
            Loss(reason=loss.reason, share=min(loss.share, MAX_LOST_SHARE))
            for loss in screenshot.losses
        )
    return cover


def _one_line(text: str) -> str:
    return " ".join(printable(text[:1000]).split())[:150]
