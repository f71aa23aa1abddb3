"""Visio drawings, through LibreOffice, which does not read their themes."""

from contextlib import suppress
from functools import partial

from lxml import etree

from ...errors import ErrorCode, RenderError
from ...toolkit.damage import DAMAGE
from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.paging import Paperless, Section
from ...toolkit.paper import one_line
from ...toolkit.xml import integer, parse_xml
from ..libreoffice import legacy
from ..office.package import Package
from .theme import with_theme_applied


def open(file: InputFile) -> Document:
    return Paperless(
        file,
        lambda file: _sections(file, is_whole=False)[0].pages[0](file.size),
        partial(_sections, is_whole=True),
    )


def _sections(file: InputFile, *, is_whole: bool) -> list[Section]:
    pages: list[etree._Element] = []
    with suppress(*DAMAGE):  # LibreOffice has the last word on a damaged drawing.
        pages = _listed_pages(file)
        if file.is_zip:
            file = with_theme_applied(file, has_later_pages=is_whole or any(map(_is_hidden, pages)))
    drawing = legacy.open(file)
    # LibreOffice cuts short a name in XML that is not all ASCII, so we prefer our own reading.
    names = {number: name for name, number in drawing.outline}
    for number, page in zip(list(names), pages, strict=False):
        names[number] = page.get("Name") or page.get("NameU", "")
        if _is_hidden(page):
            del names[number]
    if not names:
        raise RenderError(ErrorCode.EMPTY, "The drawing has no visible page.")
    sections = [
        Section([partial(drawing.page, number)], one_line(name) or f"Page {number}")
        for number, name in names.items()
    ]
    return [*sections, Section([], is_cut=drawing.count() > len(drawing.outline))]


def _listed_pages(file: InputFile) -> list[etree._Element]:
    """In LibreOffice's order, which has the backgrounds last. A binary file gives none."""
    pages: list[etree._Element] = []
    if file.is_zip:
        package = Package(file, "vsdx")
        listings = (package.xml(part) for part in package.related(package.main, "pages"))
        pages = [page for listing in listings for page in listing.iterfind("{*}Page")]
    elif file.xml_root is not None:
        pages = parse_xml(file.read_markup(file.length)).findall("{*}Pages/{*}Page")
    return sorted(
        pages, key=lambda page: integer(page.get("ID")) if page.get("Background") == "1" else -1
    )


def _is_hidden(page: etree._Element) -> bool:
    """Such a page has no tab in Visio, but LibreOffice would show it."""
    return (
        page.find("{*}PageSheet/{*}Cell[@N='UIVisibility'][@V='1']") is not None
        or page.findtext("{*}PageSheet/{*}PageProps/{*}UIVisibility") == "1"
    )
