"""Cuts a Word document short, so that its first pages cost no layout of the rest."""

import re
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
)
from ..ooxml.package import Package
from ..ooxml.repairs import EAST_ASIAN_LETTER
from ..shortening.lengths import PARAGRAPH_LENGTH, ROW_LENGTH, USUAL_PAGE_LENGTH
from .unused import STORIES, drop_unused_definitions

# Lengths are in characters. A page of 10-point text holds about 5,000. If the excerpt still
# does not fill its page, we cut one that is GROWTH times longer.
FIRST_LENGTH = 6500
GROWTH = 5
PICTURE_LENGTH = 100
# A page holds about a third as many East Asian letters.
EAST_ASIAN_LENGTH = 3
# We keep this much after a page break, so that the rules that keep lines together see what follows.
AFTER_BREAK = 150
# We keep more after the mark where Word's page ended, because ours may hold a few more lines.
AFTER_MARK = 400
# Word's marks can be early, as at the top of a column. Each longer excerpt trusts them less.
AFTER_BREAK_GROWTH = 12
# A cover's excerpt is not cut to save this little, as a cut one may have to be drawn again.
SHORT_REST = 500
# A document that is at most this many times longer than what is wanted is not cut.
SLACK = 1.25
MEASURED = "t", "br", "lastRenderedPageBreak", "drawing", "r", "p", "tr"
PAGE_TOTAL = rb"(?i)NUMPAGES"


class Cut(NamedTuple):
    root: etree._Element
    is_cut: bool
    is_in_table: bool = False


def cut_for_cover(package: Package, depth: int) -> Cut:
    """Shorten the main part to a little more than its first page."""
    with package.open_xml(package.main) as stream:
        reader = StreamingReader(stream, *MEASURED)
        last = _end_of_excerpt(reader, depth)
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
        reader = StreamingReader(stream, *MEASURED, "tbl", "pageBreakBefore")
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


def _end_of_excerpt(reader: StreamingReader, depth: int) -> etree._Element | None:
    left = budget = FIRST_LENGTH * GROWTH**depth
    end, short_rest = None, SHORT_REST
    for element in reader:
        name = local_name(element)
        if name == "r" and left >= -budget:
            continue  # We cut inside a paragraph only if it runs on for pages.
        if is_inside(element, "Fallback"):
            continue  # A fallback repeats the text box that comes before it.
        if name == "lastRenderedPageBreak":
            left = min(left, AFTER_MARK * AFTER_BREAK_GROWTH**depth)
        elif attribute(element, "type") == "page" and not is_inside(element, "tc"):
            # Outside a table this break surely ends the page, so even a short rest is cut.
            left, short_rest = min(left, AFTER_BREAK * AFTER_BREAK_GROWTH**depth), 0
        elif name == "t":
            text = element.text or ""
            wide = len(re.findall(EAST_ASIAN_LETTER, text.encode()))
            left -= len(text) + wide * (EAST_ASIAN_LENGTH - 1)
        elif name == "drawing":
            left -= PICTURE_LENGTH
        elif name == "br":
            left -= PARAGRAPH_LENGTH
        elif is_inside(element, "tc", "r"):
            # We never cut here: a row's cells stand side by side, and a text box is inside its run.
            left -= PARAGRAPH_LENGTH // 10
        else:
            left -= ROW_LENGTH if name == "tr" else PARAGRAPH_LENGTH
            if end is None and left <= 0:
                end, left = element, short_rest
        if end is not None and left <= 0:
            return end
    return None


def _restore_section(package: Package, root: etree._Element) -> None:
    """Put back the section's page size, margins and headers, which are stated at its end and were
    cut off.
    """
    kept = sum(
        local_name(section.getparent()) != "sectPrChange" for section in root.iter("{*}sectPr")
    )
    with package.open_xml(package.main) as stream:
        sections = outermost_elements(stream, qualified(root, "sectPr"))
        for source in islice(sections, kept, kept + 1):
            for body in root.iterfind("{*}body"):
                body.extend(parse_fragment(source, root))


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
