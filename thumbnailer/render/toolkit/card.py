"""A card for an event or a person: a badge, a title, and a few labelled facts."""

import base64
import html
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from PIL import Image, ImageOps

from .input_file import InputFile
from .page_image import PageImage
from .paper import FAINT_INK, INK, PORTRAIT, SANS, Paper, one_line, printable, span
from .web_page import WebPage

MARGIN, BADGE, GAP, LABEL_WIDTH = 20, 76, 14, 66
MAX_FACT_HEIGHT = 46
# This many cards fill over 1,000 pages.
MAX_CARDS = 10_000
STYLE = f"""<!doctype html><style>
body {{ margin: 4px 32px; color: {INK}; font: 16px/1.4 {SANS}; overflow-wrap: anywhere }}
section {{ display: flow-root; margin-bottom: 14px; padding: 12px 18px; background: #eef3fa;
  border-left: 6px solid }}
h1 {{ margin: 0 0 6px; font-size: 22px; line-height: 1.4 }} img {{ float: right; height: 96px }}
th {{ padding: 0 14px 0 0; color: {FAINT_INK}; font-weight: normal; text-align: left;
  vertical-align: top; white-space: nowrap }}
p {{ margin: 10px 0 0; white-space: pre-wrap }}</style><body>"""


@dataclass
class Card:
    colour: str
    badge: str
    """One or two large characters, such as the day of the month, or initials."""
    title: str
    badge_heading: str = ""
    photo: Image.Image | None = None
    """If given, it takes the place of the badge."""
    facts: list[tuple[str, str]] = field(default_factory=list)
    """Each has a label and a text. Those with no text are left out."""
    note: str = ""


def render_card(card: Card, file: InputFile) -> PageImage:
    paper = Paper(PORTRAIT, file.render_size)
    paper.rectangle((0, 0, paper.width, 10), card.colour)
    top = draw_card(paper, card, 10 + MARGIN)
    if card.note.strip():
        paper.rectangle((MARGIN, top, paper.width - MARGIN, top + 1), "#d7dce3")
        markup = span(printable(card.note).strip())
        note = paper.typeset(markup, SANS, 15, wrap_at=paper.width - 2 * MARGIN)
        paper.write(note, MARGIN, top + GAP, paper.width, paper.height - MARGIN // 2)
    return paper.finished()


def web_page_of(cards: Iterable[Card]) -> WebPage:
    """Unlike a thumbnail, this has room for all that the cards say."""

    def text(words: str) -> str:
        return html.escape(printable(words).strip())

    sections = []
    for card in islice(cards, MAX_CARDS + 1):
        photo = ""
        if card.photo:
            card.photo.save(encoded := io.BytesIO(), "JPEG", quality=90)
            content = base64.b64encode(encoded.getvalue()).decode()
            photo = f'<img src="data:image/jpeg;base64,{content}">'
        facts = "".join(
            f"<tr><th>{label}<td dir=auto>{text(fact)}" for label, fact in card.facts if text(fact)
        )
        note = f"<p dir=auto>{text(card.note)}</p>" if text(card.note) else ""
        sections.append(
            f'<section style="border-color: {card.colour}">{photo}'
            f"<h1 dir=auto>{text(card.title)}</h1><table>{facts}</table>{note}</section>"
        )
    return WebPage(STYLE + "".join(sections[:MAX_CARDS]), has_more=len(sections) > MAX_CARDS)


def draw_card(paper: Paper, card: Card, top: float) -> float:
    """Draw all but the note, and return how far down that reaches."""
    _draw_badge(paper, card, top)
    left = MARGIN + BADGE + GAP
    markup = span(one_line(card.title), bold=True)
    title = paper.typeset(markup, SANS, 20, wrap_at=paper.width - MARGIN - left)
    above = max(-4, (BADGE - title.box[1] - title.box[3]) / 2)
    paper.write(title, left, top + above, paper.width, top + BADGE + 3)
    top, left = top + BADGE + GAP, MARGIN + LABEL_WIDTH
    for label, text in card.facts:
        if text := one_line(text):
            paper.write(
                paper.typeset(span(label, FAINT_INK), SANS, 14), MARGIN, top + 2, left, paper.height
            )
            fact = paper.typeset(span(text), SANS, 16, wrap_at=paper.width - MARGIN - left)
            paper.write(fact, left, top, paper.width, top + MAX_FACT_HEIGHT)
            top += (MAX_FACT_HEIGHT if fact.box[3] > 28 else 24) + 4
    return top + GAP / 2


def _draw_badge(paper: Paper, card: Card, top: float) -> None:
    box = MARGIN, top, MARGIN + BADGE, top + BADGE
    if card.photo:
        paper.paste(ImageOps.fit(card.photo, (min(card.photo.size),) * 2), box)
        return
    paper.rounded(box, 12, card.colour)
    for text, size, down in (
        (card.badge_heading, 15, 6),
        (card.badge, 34, 22 if card.badge_heading else 13),
    ):
        line = paper.typeset(span(text, "white", bold=True), SANS, size)
        paper.write(line, MARGIN + (BADGE - line.box[0] - line.width) / 2, top + down, *box[2:])
