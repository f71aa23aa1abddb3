"""A first page that ends at a break that the author asked for, and so ends there in any engine."""

from lxml import etree

from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.xml import is_inside, remove
from ..ooxml.package import Package
from .cover import WordCover
from .cutting import cut_for_cover, depends_on_rest
from .first_page import before_first_break
from .page_text import PageText


def cover_if_title_page(file: InputFile) -> Cover | None:
    """Return the cover if it has all that comes before such a break, whoever draws page 2."""
    root = cut_for_cover(Package(file, "docx"), 0).root
    for mark in list(root.iter("{*}lastRenderedPageBreak")):
        remove(mark)
    texts = list(before_first_break(root))
    shown = [text for text in root.iter("{*}t") if not is_inside(text, "Fallback")]
    has_break = len(texts) < len(shown)
    if not has_break or depends_on_rest(
        Package(file, "docx"), etree.tostring(root, encoding="UTF-8")
    ):
        return None
    cover = (drawer := WordCover()).draw(file)
    is_whole = PageText(text.text or "" for text in texts).is_all_in(drawer.text)
    return cover if is_whole else None
