"""A calendar, rendered as a card for each event. Invitations in mail get the same card."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from pydantic import TypeAdapter

from ..errors import ErrorCode, RenderError
from ..toolkit.card import Card, render_card, web_page_of
from ..toolkit.content_lines import Component, components, count_components, unfolded_text
from ..toolkit.damage import Damaged, decoding
from ..toolkit.document import Document
from ..toolkit.input_file import InputFile
from ..toolkit.page_image import PageImage
from ..toolkit.paging import Paperless, Section
from ..toolkit.web_pages import web_pages

EVENTS = "VEVENT|VTODO|VJOURNAL"
COLOUR = "#c2410c"
CANCELLED = re.compile(r"^METHOD:CANCEL", re.IGNORECASE | re.MULTILINE)
FREQUENCY = re.compile(r"FREQ=(DAILY|WEEKLY|MONTHLY|YEARLY)")


def open(file: InputFile) -> Document:
    return Paperless(file, _thumbnail, _sections)


def _thumbnail(file: InputFile) -> PageImage:
    if not (card := first_event(unfolded_text(file))):
        raise _no_events()
    return render_card(card, file)


def _sections(file: InputFile) -> list[Section]:
    if not count_components(calendar := unfolded_text(file), EVENTS):
        raise _no_events()
    return [web_pages(file, web_page_of(_cards(calendar)))]


def _no_events() -> RenderError:
    return RenderError(ErrorCode.EMPTY, "The calendar has no events.")


def first_event(calendar: str) -> Card | None:
    if card := next(_cards(calendar), None):
        others = count_components(calendar, EVENTS) - 1
        card.facts.append(("Also", f"{others:,} more event{'s' * (others > 1)}" if others else ""))
    return card


def _cards(calendar: str) -> Iterator[Card]:
    is_cancelled = bool(CANCELLED.search(calendar))
    return (_card_of(event, is_cancelled) for event in components(calendar, EVENTS))


def _card_of(event: Component, is_cancelled: bool) -> Card:
    start_name = "dtstart" if event.text("dtstart") else "due"
    written = event.text(start_name).strip()
    start, end = _moment(written), _moment(event.text("dtend"))
    if start and not end and event.text("duration"):
        with suppress(Damaged), decoding():
            end = start + TypeAdapter(timedelta).validate_python(event.text("duration").strip())
    # Times stay as they were written, because we cannot know where the reader is.
    zone = "UTC" if written.endswith("Z") else event.parameter(start_name, "TZID")
    if event.parameter("dtend", "TZID") != event.parameter(start_name, "TZID") and event.text(
        "dtend"
    ):
        end = None
    title = event.text("summary") or "(No title)"
    if event.text("status").upper() == "CANCELLED" or is_cancelled:
        title = f"Cancelled: {title}"
    card = event_card(title, start, end, zone if "T" in written else None, event.text("location"))
    rule = event.text("rrule").upper()
    if (repeats := FREQUENCY.search(rule)) and not re.search(r"INTERVAL=(?!1\b)", rule):
        card.facts.append(("Repeats", repeats[1].capitalize()))
    organiser = event.parameter("organizer", "CN") or event.text("organizer").partition(":")[2]
    card.facts.append(("From", organiser))
    card.note = event.text("description")
    return card


def event_card(
    title: str, start: datetime | None, end: datetime | None, zone: str | None, place: str
) -> Card:
    """`zone` is None for an event of whole days, and empty for one in the reader's local time."""
    if not start:
        return Card(COLOUR, "?", title, facts=[("Where", place)])
    if end and end > start:
        # An event that ends at midnight does not take up the day that begins then.
        last_day = (end - timedelta(seconds=1)).date()
    else:
        end, last_day = None, start.date()
    days = f"{start:%A} {start.day} {start:%B %Y}"
    if last_day != start.date():
        days = f"{start.day} {start:%B %Y} to {last_day.day} {last_day:%B %Y}"
    hours = f"{start:%H:%M} to {end:%H:%M}" if end else f"{start:%H:%M}"
    facts = [("Date", days), ("Time", "" if zone is None else f"{hours} {zone}"), ("Where", place)]
    return Card(COLOUR, str(start.day), title, f"{start:%b}".upper(), facts=facts)


def _moment(written: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(written.strip()).replace(tzinfo=None)
    return None
