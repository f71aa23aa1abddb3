"""A message's thumbnail: subject, sender, date and attachments, then the body. No other header."""

from dataclasses import replace

from ...messages import Loss
from ...toolkit.card import draw_card
from ...toolkit.page_image import PageImage
from ...toolkit.paper import FAINT_INK, PORTRAIT, SANS, Paper, one_line, span
from ...toolkit.web_page import Window, take_screenshot
from .content import Mail

MARGIN, BADGE, SUBJECT_LINES_HEIGHT = 20, 38, 58
BAND, RULE, BADGE_COLOUR = "#eef3fa", "#c9d6e8", "#3b6db3"
CHIP_HEIGHT, CHIP_GAP, CHIP_ROWS, MAX_NAME_CHARACTERS = 26, 6, 2, 34
# This leaves room for the chip that counts the attachments that are not named.
COUNT_WIDTH = 56
LEAST_BODY_HEIGHT = 30
# Mail is designed for about this many CSS pixels.
BODY_WIDTH = 640


def render_thumbnail(mail: Mail) -> PageImage:
    """The header is rendered apart from the body, whose styles could otherwise hide or forge it."""
    paper, losses = Paper(PORTRAIT, mail.file.render_size), list[Loss]()
    top = _draw_header(paper, mail)
    if mail.attachments:
        top = _draw_attachments(paper, mail.attachments, top + 10)
    if mail.invitation:
        top = round(draw_card(paper, mail.invitation, top + 14))
        if mail.is_blank:
            mail.add_text(mail.invitation.note)
    if mail.sections and paper.height - top >= LEAST_BODY_HEIGHT:
        height = BODY_WIDTH * (paper.height - top) // paper.width
        window = Window(BODY_WIDTH, height, fits_pictures=True)
        screenshot = take_screenshot(mail.file, mail.body, window)
        paper.paste(screenshot.image, (0, top + 1, paper.width, paper.height))
        losses += screenshot.losses
    return replace(paper.finished(), losses=tuple(losses))


def _draw_header(paper: Paper, mail: Mail) -> int:
    """Return its height."""
    title = span(one_line(mail.subject) or "(No subject)", bold=True)
    heading = paper.typeset(title, SANS, 21, wrap_at=paper.width - 2 * MARGIN)
    top = 14 + min(round(heading.box[3]) + 4, SUBJECT_LINES_HEIGHT)
    height = top + BADGE + 22
    paper.rectangle((0, 0, paper.width, height), BAND)
    paper.rectangle((0, height - 1, paper.width, height + 1), RULE)
    paper.write(heading, MARGIN, 14, paper.width, top)

    sender, top = one_line(mail.sender), top + 8
    paper.rounded((MARGIN, top, MARGIN + BADGE, top + BADGE), BADGE / 2, BADGE_COLOUR)
    initial = next((character for character in sender.upper() if character.isalnum()), "?")
    letter = paper.typeset(span(initial, "white", bold=True), SANS, 20)
    paper.write(
        letter, MARGIN + (BADGE - letter.box[0] - letter.width) / 2, top + 5, paper.width, height
    )
    day = f"{mail.date.day} {mail.date:%B %Y, %H:%M}" if mail.date else ""
    for markup, size, down in (span(sender), 16, -2), (span(day, FAINT_INK), 14, 19):
        line = paper.typeset(markup, SANS, size)
        paper.write(line, MARGIN + BADGE + 10, top + down, paper.width - MARGIN // 2, height)
    return height


def _draw_attachments(paper: Paper, names: list[str], top: int) -> int:
    """Render a chip for each name that fits, and return how far down they reach."""
    left, rows, right = float(MARGIN), 1, paper.width - MARGIN
    for index, name in enumerate(map(one_line, names)):
        if len(name) > MAX_NAME_CHARACTERS:  # The end is kept, because it has the extension.
            name = f"{name[: MAX_NAME_CHARACTERS - 9]}…{name[-8:]}"
        label = paper.typeset(span(name), SANS, 14)
        room = right - (COUNT_WIDTH if index + 1 < len(names) else 0)
        is_full = left > MARGIN and left + label.width + 20 > room
        if is_full and rows == CHIP_ROWS:
            label, room = paper.typeset(span(f"+{len(names) - index}", FAINT_INK), SANS, 14), right
        elif is_full:
            left, rows, top, is_full = MARGIN, rows + 1, top + CHIP_HEIGHT + CHIP_GAP, False
        end = max(left + 20, min(room, left + label.width + 20))
        paper.rounded((left, top, end, top + CHIP_HEIGHT), 6, "#e4e8ee")
        paper.write(label, left + 10, top + 3, end - 4, top + CHIP_HEIGHT)
        if is_full:
            break
        left = end + CHIP_GAP
    return top + CHIP_HEIGHT + 2
