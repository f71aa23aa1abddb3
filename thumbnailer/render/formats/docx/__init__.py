"""A Word document, cut to a little more than its first page."""

import re
from dataclasses import replace
from functools import partial
from itertools import islice

from lxml import etree

from ...errors import ErrorCode, RenderError
from ...messages import MAX_DRAWN_TEXT, Loss
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.pages import OnlyCover, Pages
from ...toolkit.xml import attribute, local_name, parse_xml, remove
from ..ooxml.attempts import draw_or_convert, draw_package
from ..ooxml.excerpt import ExcerptCover
from ..ooxml.package import Package
from ..ooxml.repairs import EAST_ASIAN_LETTER
from ..ooxml.streaming import StreamingReader, outermost_elements, parse_fragment, qualified
from .background import Background
from .floating_tables import drawn_share, lengthen, tables_on_first_page
from .text_check import TextCheck

# Lengths are in characters. A page of 10-point text holds about 5,000. If the excerpt still
# does not fill its page, we cut one that is GROWTH times longer.
FIRST_LENGTH = 6500
GROWTH = 5
MAX_DEPTH = 3
PARAGRAPH_LENGTH = 50
PICTURE_LENGTH = 100
# We keep this much after a page break, so that the rules that keep lines together see what follows.
AFTER_BREAK = 300
LARGE_STYLES_BYTES = 64 * 1024
# Some of a missing table's words may be elsewhere on the page.
LEAST_DRAWN_SHARE = 0.8


def prepare(file: InputFile) -> Cover:
    check = TextCheck()
    return check.settled(draw_or_convert(file, "docx", partial(_draw, check), check.of_pdf))


def open_pages(file: InputFile) -> Pages:
    return OnlyCover(file, prepare, RenderError(ErrorCode.UNSUPPORTED, "Only page 1 is drawn."))


def _draw(check: TextCheck, file: InputFile) -> Cover:
    for depth in range(MAX_DEPTH + 1):
        package = Package(file, "docx")
        root, is_cut = _cut(package, depth)
        background = Background(package, root)
        cover = _draw_excerpt(package, root, background)
        is_one_page = cover.pages == 1
        if not (is_cut and is_one_page):
            break
    else:
        cover.losses += (Loss(reason="limit", share=0),)
    cover.losses += check.of_excerpt(file, cover)
    cover.image = background.behind(cover.image)
    # Only a full layout would tell how many pages there are.
    return replace(cover, pages=None, has_content=is_one_page and cover.has_content)


def _draw_excerpt(package: Package, root: etree._Element, background: Background) -> ExcerptCover:
    draw = partial(
        draw_package,
        package,
        "docx",
        withoutPaper=not background.is_plain,
        textColour=background.text_colour,
        hasEastAsianText=bool(re.search(EAST_ASIAN_LETTER, package.read(package.main))),
        maxText=MAX_DRAWN_TEXT,
    )
    cover = draw()
    for table in tables_on_first_page(root) if cover.pages != 1 else ():
        if (share := drawn_share(table, cover.text)) < LEAST_DRAWN_SHARE:
            lengthen(table)
            package.write(package.main, root)
            second = draw()
            return second if drawn_share(table, second.text) > share else cover
    return cover


def _cut(package: Package, depth: int) -> tuple[etree._Element, bool]:
    """Shorten the main part. Return its root, and whether anything was cut off."""
    with package.open_xml(package.main) as stream:
        reader = StreamingReader(
            stream, "t", "br", "lastRenderedPageBreak", "drawing", "r", "p", "tr"
        )
        last = _end_of_excerpt(reader, depth)
    if last is not None:
        reader.cut_after(last)
        _restore_section(package, reader.root)
        _drop_later_notes(package, reader.root)
        _freeze_page_totals(package)
    _drop_unused_table_styles(package, reader.root)
    package.write(package.main, reader.root)
    return reader.root, last is not None


def _end_of_excerpt(reader: StreamingReader, depth: int) -> etree._Element | None:
    left = budget = FIRST_LENGTH * GROWTH**depth
    for element in reader:
        name = local_name(element)
        if name == "t":
            left -= len(element.text or "")
        elif name == "drawing":
            left -= PICTURE_LENGTH
        elif name == "lastRenderedPageBreak" or attribute(element, "type") == "page":
            left = left if depth else min(left, AFTER_BREAK)
        elif name == "br":
            left -= PARAGRAPH_LENGTH
        elif name != "r" or left < -budget:
            # We cut inside a paragraph only if it runs on for pages.
            # Never cut inside a cell or a run: a row's cells stand side by side, and a text box is
            # inside its run.
            is_nested = next(element.iterancestors("{*}tc", "{*}r"), None) is not None
            left -= PARAGRAPH_LENGTH // 10 if is_nested else PARAGRAPH_LENGTH
            if left <= 0 and not is_nested:
                return element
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


def _drop_unused_table_styles(package: Package, root: etree._Element) -> None:
    """Templates carry a hundred table styles, which take the engine longer than the page itself."""
    for part in package.related(package.main, "styles"):
        if package.size(part) < LARGE_STYLES_BYTES:
            continue
        kinds = "header", "footer", "footnotes", "endnotes"
        others = [
            package.xml(story) for kind in kinds for story in package.related(package.main, kind)
        ]
        used = [
            attribute(reference, "val")
            for story in (root, *others)
            for reference in story.iter("{*}tblStyle")
        ]
        styles = package.xml(part)
        unused = {
            attribute(style, "styleId"): style
            for style in styles.iterfind("{*}style")
            if attribute(style, "type") == "table" and not attribute(style, "default")
        }
        while used:
            if (style := unused.pop(used.pop(), None)) is not None:
                used += [attribute(parent, "val") for parent in style.iterfind("{*}basedOn")]
        for style in unused.values():
            remove(style)
        package.write(part, styles)


def _freeze_page_totals(package: Package) -> None:
    """Keep the saved total in "page 1 of 500". The engine would count only the excerpt's pages."""
    for part in package.related(package.main, "header") + package.related(package.main, "footer"):
        if b"NUMPAGES" in (data := package.open_xml(part).read()):
            frozen = re.sub(rb"""(instr=["']|instrText[^>]*>)\s*NUMPAGES""", rb"\1QUOTE", data)
            package.write(part, parse_xml(frozen))
