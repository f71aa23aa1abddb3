"""A vCard file, rendered as a card for each contact."""

import base64
import re
from contextlib import suppress

from PIL import Image

from ..errors import ErrorCode, RenderError
from ..toolkit.card import Card, render_card, web_page_of
from ..toolkit.content_lines import Component, components, count_components, unfolded_text
from ..toolkit.damage import Damaged, decoding
from ..toolkit.document import Document
from ..toolkit.input_file import InputFile
from ..toolkit.page_image import PageImage
from ..toolkit.paging import Paperless, Section
from ..toolkit.web_pages import web_pages
from .embedded import readable_picture

NO_NAME = "(No name)"
COLOUR = "#0f766e"
FIELD_SEPARATOR = re.compile(r"(?<!\\);")


def open(file: InputFile) -> Document:
    return Paperless(file, _thumbnail, _sections)


def _thumbnail(file: InputFile) -> PageImage:
    text = unfolded_text(file)
    card = _card_of(next(components(text, "VCARD"), Component("")), file, most=1)
    others = count_components(text, "VCARD") - 1
    card.facts.append(
        ("Also", f"{others:,} more contact{'s' * (others > 1)}" if others > 0 else "")
    )
    if card.title == NO_NAME and not any(fact for _, fact in card.facts):
        raise RenderError(ErrorCode.EMPTY, "The contact card has no name and no details.")
    return render_card(card, file)


def _sections(file: InputFile) -> list[Section]:
    contacts = components(unfolded_text(file), "VCARD")
    return [web_pages(file, web_page_of(_card_of(contact, file) for contact in contacts))]


def _card_of(contact: Component, file: InputFile, most: int | None = None) -> Card:
    """`most` is how many of each kind of detail to show."""
    organisation = ", ".join(_fields(contact.text("org")))
    # The structured name has the family name first.
    name = contact.text("fn") or " ".join(reversed(_fields(contact.text("n"), 2))) or organisation
    facts = [
        ("Role", contact.text("title")),
        ("At", organisation if organisation != name else ""),
        *(("Phone", number.removeprefix("tel:")) for number in contact.texts("tel")[:most]),
        *(("Email", address) for address in contact.texts("email")[:most]),
        *(("Address", ", ".join(_fields(address))) for address in contact.texts("adr")[:most]),
        *(("Web", address) for address in contact.texts("url")[:most]),
    ]
    initials = "".join(word[0] for word in re.findall(r"\w+", name)[:2]).upper() or "?"
    card = Card(COLOUR, initials, name or NO_NAME, facts=facts, note=contact.text("note"))
    card.photo = _photo(contact, file)
    return card


def _fields(value: str, most: int | None = None) -> list[str]:
    fields = FIELD_SEPARATOR.split(value)[:most]
    plain = (re.sub(r"\\(.)", r"\1", re.sub(r"\\[nN]", ", ", field)).strip() for field in fields)
    return [field for field in plain if field]


def _photo(contact: Component, file: InputFile) -> Image.Image | None:
    photo = contact.value("photo")
    if isinstance(photo, str) and photo.startswith("data:"):
        with suppress(Damaged), decoding():
            photo = base64.b64decode(re.sub(r"^data:[^,]*,", "", photo))
    picture = readable_picture(photo, file) if isinstance(photo, bytes) else None
    return picture.image if picture else None
