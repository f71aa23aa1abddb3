"""Whole files that a Word document imports with `altChunk`. Report generators add their HTML this
way.
"""

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree
from PIL import Image, ImageChops

from ....errors import RenderError
from ....toolkit.damage import DAMAGE
from ....toolkit.input_file import InputFile
from ....toolkit.page_image import PageImage
from ....toolkit.web_page import WebPage, WebView, Window, plain_page, take_screenshot
from ....toolkit.xml import attribute, integer
from ...detection import identify
from ..as_saved import MAX_IMPORT_DEPTH
from ..excerpt import PICTURED_TEXT
from .part import EMU_PER_PIXEL, PREFIXES, Part, Size, parse_own_xml, picture_markup, replace

EMU_PER_TWIP = 635
# A single picture could not break across pages, so it is laid out as strips of this height.
STRIP_TWIPS = 240
# The strips overlap, or seams would show between them.
OVERLAP = 1.15
WHOLE = 100_000
MAX_IMPORTS, MAX_IMPORTS_IN_PAGES = 8, 200
MAX_IMPORTED_PAGES = 100
# This much text fills more than MAX_IMPORTED_PAGES.
MAX_TEXT_BYTES = 2**21


class Piece(NamedTuple):
    """A page of an imported document, or a window's worth of an imported web page."""

    rendered: PageImage
    span: int
    """The width that it stands for, in EMU."""
    starts_page: bool = False
    goes_on: bool = False
    """The next piece joins it, so blank space at its foot must stay."""


def render_imported_files(part: Part) -> None:
    """The engine leaves them out. We render each by its own format, and insert it as pictures."""
    package, file = part.package, part.package.file
    page, text = _page_and_text_sizes(part.root)
    room = text[1] * (MAX_IMPORTED_PAGES if package.has_later_pages else 1)
    most = MAX_IMPORTS_IN_PAGES if package.has_later_pages else MAX_IMPORTS
    for index, chunk in enumerate(part.all("altChunk")):
        source, strips = part.target(chunk, "id"), list[etree._Element]()
        with part.losses_at(chunk):
            if room <= 0:
                if package.has_later_pages:
                    file.lose("limit", share=0)
                continue
            if not source or index >= most or file.depth >= MAX_IMPORT_DEPTH:
                file.lose("engine" if source else "missing", share=1)
                continue
            try:
                imported = file.with_content(package.read(source), source)
                for piece in _pieces(imported, page, text, package.has_later_pages):
                    if room <= 0:
                        file.lose("limit", share=0)
                        break
                    file.losses += piece.rendered.losses
                    image, size = _without_margins(piece, text[0])
                    strips += _strips(part.add_picture(image), size, piece.starts_page)
                    room -= size[1]
            except (RenderError, *DAMAGE):
                file.lose("engine", share=1)
        if strips:
            replace(chunk, *strips)


def _pieces(file: InputFile, page: Size, text: Size, is_whole: bool) -> Iterator[Piece]:
    """Yield the imported file's first page, or all of them."""
    format = identify(file)
    if format.name in ("html", "text", "csv"):
        width, height = (max(1, length // EMU_PER_PIXEL) for length in text)
        source = _web_page(file, format.name, is_whole)
        if not is_whole:
            yield Piece(take_screenshot(file, source, Window(width, height)), text[0])
            return
        view = WebView(file, source, Window(width, height))
        tops = range(0, view.shown.page_height, view.shown.height)
        for top in tops:
            rendered = view.screenshot(file, file.render_size, top=top)
            yield Piece(rendered, text[0], goes_on=top != tops[-1])
        return
    document = format.open(file)
    for number in range(1, document.count() + 1 if is_whole else 2):
        yield Piece(document.page(number, file.size), page[0], starts_page=number > 1)


def _web_page(file: InputFile, format: str, is_whole: bool) -> WebPage:
    from ... import html  # Few documents need this module, and it is slow to import.

    if format == "html":
        return html.page_of(file)
    return plain_page((file.read_text(MAX_TEXT_BYTES) if is_whole else file.text) or "")


def _without_margins(piece: Piece, text_width: int) -> tuple[Image.Image, Size]:
    """Return the picture, and its size in the document."""
    image, span = piece.rendered.image.convert("RGB"), piece.span
    inked = ImageChops.invert(image).getbbox() or (0, 0, 1, 1)
    left, right = (0, image.width) if span == text_width else (inked[0], inked[2])
    width = max(1, min(text_width, span * (right - left) // image.width))
    bottom = image.height if piece.goes_on else inked[3]
    image = image.crop((left, 0 if span == text_width else inked[1], right, bottom))
    return image, (width, width * image.height // image.width)


def _strips(id: str, size: Size, starts_page: bool) -> Iterator[etree._Element]:
    step = STRIP_TWIPS * EMU_PER_TWIP
    for top in range(0, size[1], step):
        height = min(round(step * OVERLAP), size[1] - top)
        crop = f't="{WHOLE * top // size[1]}" b="{WHOLE * (size[1] - top - height) // size[1]}"'
        start = "<w:pageBreakBefore/>" if starts_page and not top else ""
        picture = picture_markup("pic", id, (size[0], height), crop, PICTURED_TEXT)
        yield parse_own_xml(
            f'<w:p><w:pPr>{start}<w:spacing w:before="0" w:after="0" w:line="{STRIP_TWIPS}" '
            'w:lineRule="exact"/></w:pPr><w:r><w:drawing><wp:anchor distT="0" distB="0" distL="0" '
            'distR="0" simplePos="0" relativeHeight="1" behindDoc="0" locked="0" layoutInCell="1" '
            'allowOverlap="1"><wp:simplePos x="0" y="0"/><wp:positionH relativeFrom="column">'
            '<wp:posOffset>0</wp:posOffset></wp:positionH><wp:positionV relativeFrom="paragraph">'
            f"<wp:posOffset>0</wp:posOffset></wp:positionV>"
            f'<wp:extent cx="{size[0]}" cy="{height}"/><wp:wrapNone/><wp:docPr id="1" name=""/>'
            f'<a:graphic><a:graphicData uri="{PREFIXES["pic"]}">'
            f"{picture}</a:graphicData></a:graphic></wp:anchor></w:drawing></w:r></w:p>"
        )


def _page_and_text_sizes(root: etree._Element) -> tuple[Size, Size]:
    def length(element: str, name: str, usual: int) -> int:
        found = root.find(f".//{{*}}sectPr/{{*}}{element}")
        twips = usual if found is None else integer(attribute(found, name), usual)
        return min(abs(twips), 31_680) * EMU_PER_TWIP

    width, height = length("pgSz", "w", 12_240), length("pgSz", "h", 15_840)
    left, right, top, bottom = (
        length("pgMar", side, 1440) for side in ("left", "right", "top", "bottom")
    )
    least = 100 * EMU_PER_PIXEL
    return (width, height), (max(least, width - left - right), max(least, height - top - bottom))
