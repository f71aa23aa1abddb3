"""Cuts a Word document short, so that its first pages cost no layout of the rest."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lxml import etree

from ...toolkit.xml import attribute, is_inside, local_name, parse_xml, remove
from ...toolkit.xml_stream import (
    SCAN_CHUNK,
    StreamingReader,
    outermost_elements,
    parse_fragment,
    qualified,
    start_tag,
)
from ..ooxml.package import Package
from ..ooxml.repairs import EAST_ASIAN_LETTER
from ..shortening.lengths import PARAGRAPH_LENGTH, USUAL_PAGE_LENGTH
from .first_page import starts_on_new_page
from .page_room import BREAKS, MEASURED, end_of_excerpt
from .unused import STORIES, drop_unused_definitions

# A document that is at most this many times longer than what is wanted is not cut.
SLACK = 1.25
PAGE_TOTAL = rb"(?i)NUMPAGES"


class Cut(NamedTuple):
    root: etree._Element
    is_cut: bool
    is_in_table: bool = False


def cut_for_cover(package: Package, depth: int) -> Cut:
    """Shorten the main part to a little more than its first page."""
    with package.open_xml(package.main) as stream:
        reader = StreamingReader(stream, *MEASURED)
        last = end_of_excerpt(reader, depth, _sections_end_a_page(package))
    cut = _cut_after(package, reader, last)
    if cut.is_cut:
        _drop_later_notes(package, cut.root)
        _freeze_page_totals(package)
    drop_unused_definitions(package, cut.root)
    package.write(package.main, cut.root)
    return cut


def cut_for_pages(package: Package, pages: float) -> Cut:
    """Return about this many pages, or all if those would not be as in a whole layout."""
    with package.open_xml(package.main) as stream:
        reader = StreamingReader(stream, "t", "p", "tbl", *BREAKS)
        last = _end_of_pages(reader, pages)
    cut = _cut_after(package, reader, last)
    if cut.is_cut and depends_on_rest(package, etree.tostring(cut.root, encoding="UTF-8")):
        cut = Cut(package.xml(package.main), is_cut=False)
    drop_unused_definitions(package, cut.root)
    return cut


def is_longer_than(package: Package, length: int) -> bool:
    with package.open_xml(package.main) as stream:
        for element in StreamingReader(stream, "t", "p"):
            length -= len(element.text or "") if local_name(element) == "t" else PARAGRAPH_LENGTH
            if length < 0:
                return True
    return False


def depends_on_rest(package: Package, excerpt: bytes) -> bool:
    """Whether what was cut from this start of the main part would change how it is drawn.

    That is so if it shows the number of pages. The engine also sizes all empty paragraphs
    differently once it has met East Asian text.
    """
    stories = (part for kind in STORIES for part in package.related(package.main, kind))
    if any(re.search(PAGE_TOTAL, xml) for xml in (excerpt, *map(package.read, stories))):
        return True
    if re.search(EAST_ASIAN_LETTER, excerpt):
        return False
    with package.open_xml(package.main) as stream:
        chunks = iter(lambda: stream.read(SCAN_CHUNK), b"")
        return any(not chunk.isascii() and re.search(EAST_ASIAN_LETTER, chunk) for chunk in chunks)


def _cut_after(package: Package, reader: StreamingReader, last: etree._Element | None) -> Cut:
    if last is None:
        return Cut(reader.root, is_cut=False)
    reader.cut_after(last)
    _restore_section(package, reader.root)
    return Cut(reader.root, is_cut=True, is_in_table=local_name(last) == "tr")


def _end_of_pages(reader: StreamingReader, wanted: float) -> etree._Element | None:
    """We never cut inside a table, because any of its rows may widen a column."""
    end, pages, length = None, 0, 0
    for element in reader:
        name = local_name(element)
        if name == "t":
            length += len(element.text or "")
        elif (
            name in ("lastRenderedPageBreak", "pageBreakBefore")
            or attribute(element, "type") == "page"
        ):
            # Word marks a break that was asked for too, and a break in a row once for each cell.
            pages += round(length / USUAL_PAGE_LENGTH) or length > PARAGRAPH_LENGTH
            length = 0
        elif name in ("p", "tbl"):
            is_nested = is_inside(element, "tc", "r")
            length += PARAGRAPH_LENGTH // 2 if is_nested else PARAGRAPH_LENGTH
            reached = pages + length / USUAL_PAGE_LENGTH
            if end is not None and reached > wanted * SLACK:
                return end
            if end is None and reached >= wanted and not is_nested:
                end = element
    return None


def _restore_section(package: Package, root: etree._Element) -> None:
    """Put back the section's page size, margins and headers, which are stated at its end and were
    cut off.
    """
    kept = sum(
        local_name(section.getparent()) != "sectPrChange" for section in root.iter("{*}sectPr")
    )
    for body in root.iterfind("{*}body"):
        body.extend(islice(_sections(package, kept), 1))


def _sections_end_a_page(package: Package) -> Iterator[bool]:
    """Whether each section ends a page. It is the next section that says so."""
    return map(starts_on_new_page, _sections(package, 1))


def _sections(package: Package, first: int) -> Iterator[etree._Element]:
    """Yield the sections' properties from this index on, without parsing anything else."""
    with package.open_xml(package.main) as stream:
        root = start_tag(stream)
    with package.open_xml(package.main) as stream:
        for source in islice(outermost_elements(stream, qualified(root, "sectPr")), first, None):
            yield from parse_fragment(source, root)


def _drop_later_notes(package: Package, root: etree._Element) -> None:
    for kind in "footnote", "endnote":
        wanted = {attribute(reference, "id") for reference in root.iter(f"{{*}}{kind}Reference")}
        for part in package.related(package.main, f"{kind}s"):
            notes = package.xml(part)
            for note in notes.findall(f"{{*}}{kind}"):
                is_separator = attribute(note, "type", "normal") != "normal"
                if not is_separator and attribute(note, "id") not in wanted:
                    remove(note)
            package.write(part, notes)


def _freeze_page_totals(package: Package) -> None:
    """Keep the saved total in "page 1 of 500". The engine would count only the excerpt's pages."""
    for part in package.related(package.main, "header") + package.related(package.main, "footer"):
        if b"NUMPAGES" in (data := package.open_xml(part).read()):
            frozen = re.sub(rb"""(instr=["']|instrText[^>]*>)\s*NUMPAGES""", rb"\1QUOTE", data)
            package.write(part, parse_xml(frozen))
