"""Whole files that a Word document imports with `altChunk`. Report generators add their HTML this
way.
"""

from collections.abc import Iterator

from lxml import etree
from PIL import ImageChops

from ....errors import RenderError
from ....toolkit.cover import Cover
from ....toolkit.damage import DAMAGE
from ....toolkit.input_file import InputFile
from ....toolkit.web_page import plain_page, take_screenshot
from ....toolkit.xml import attribute, integer
from ...detection import identify
from ..hidden import MAX_IMPORT_DEPTH
from .part import EMU_PER_PIXEL, PREFIXES, Part, Size, parse_own_xml, picture_markup, replace

EMU_PER_TWIP = 635
# A single picture could not break across pages, so it is laid out as strips of this height.
STRIP_TWIPS = 240
# The strips overlap, or seams would show between them.
OVERLAP = 1.15
WHOLE = 100_000
MAX_IMPORTS = 8


def draw_imported_files(part: Part) -> None:
    """The engine leaves them out. We draw each by its own format, and insert it as a picture."""
    page, text = _page_and_text_sizes(part.root)
    room = text[1]
    for index, chunk in enumerate(part.all("altChunk")):
        source, file = part.target(chunk, "id"), part.package.file
        if room <= 0:
            break
        if not source or index >= MAX_IMPORTS or file.depth >= MAX_IMPORT_DEPTH:
            file.lose("engine" if source else "missing", share=1)
            continue
        try:
            cover, width = _draw_import(
                file.with_content(part.package.read(source), source), page, text
            )
        except (RenderError, *DAMAGE):
            file.lose("engine", share=1)
            continue
        file.losses += cover.losses
        height = width * cover.image.height // cover.image.width
        replace(chunk, *_strips(part.add_picture(cover.image), (width, height)))
        room -= height


def _draw_import(file: InputFile, page: Size, text: Size) -> tuple[Cover, int]:
    """Return the imported file's cover without margins, and its width on the page."""
    from ... import html  # Few documents need this module, and it is slow to import.

    format = identify(file)
    if format.name in ("html", "text", "csv"):
        source = html.page_of(file) if format.name == "html" else plain_page(file.text or "")
        width, height = (max(1, length // EMU_PER_PIXEL) for length in text)
        cover, span = take_screenshot(file, source, width, height), text[0]
    else:
        cover, span = format.prepare(file), page[0]
    image = cover.image.convert("RGB")
    inked = ImageChops.invert(image).getbbox() or (0, 0, 1, 1)
    left, right = (0, image.width) if span == text[0] else (inked[0], inked[2])
    width = min(text[0], span * (right - left) // image.width)
    cover.image = image.crop((left, 0 if span == text[0] else inked[1], right, inked[3]))
    return cover, max(1, width)


def _strips(id: str, size: Size) -> Iterator[etree._Element]:
    step = STRIP_TWIPS * EMU_PER_TWIP
    for top in range(0, size[1], step):
        height = min(round(step * OVERLAP), size[1] - top)
        crop = f't="{WHOLE * top // size[1]}" b="{WHOLE * (size[1] - top - height) // size[1]}"'
        yield parse_own_xml(
            f'<w:p><w:pPr><w:spacing w:before="0" w:after="0" w:line="{STRIP_TWIPS}" '
            'w:lineRule="exact"/></w:pPr><w:r><w:drawing><wp:anchor distT="0" distB="0" distL="0" '
            'distR="0" simplePos="0" relativeHeight="1" behindDoc="0" locked="0" layoutInCell="1" '
            'allowOverlap="1"><wp:simplePos x="0" y="0"/><wp:positionH relativeFrom="column">'
            '<wp:posOffset>0</wp:posOffset></wp:positionH><wp:positionV relativeFrom="paragraph">'
            f"<wp:posOffset>0</wp:posOffset></wp:positionV>"
            f'<wp:extent cx="{size[0]}" cy="{height}"/><wp:wrapNone/><wp:docPr id="1" name=""/>'
            f'<a:graphic><a:graphicData uri="{PREFIXES["pic"]}">'
            f"{picture_markup('pic', id, (size[0], height), crop)}</a:graphicData></a:graphic>"
            "</wp:anchor></w:drawing></w:r></w:p>"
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
