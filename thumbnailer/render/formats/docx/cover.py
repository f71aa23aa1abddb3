"""A Word document's cover, drawn from a little more than its first page."""

import re
from dataclasses import replace
from functools import partial

from lxml import etree
from pydantic import JsonValue

from ...messages import MAX_DRAWN_TEXT, Loss
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ..ooxml.attempts import draw_or_convert, draw_package
from ..ooxml.excerpt import ExcerptCover
from ..ooxml.package import Package
from ..ooxml.repairs import EAST_ASIAN_LETTER
from .background import Background
from .cutting import Cut, cut_for_cover, depends_on_rest
from .floating_tables import drawn_share, lengthen, tables_on_first_page
from .text_check import TextCheck

MAX_DEPTH = 3
# Some of a missing table's words may be elsewhere on the page.
LEAST_DRAWN_SHARE = 0.8


class WordCover:
    """Draws one cover, and remembers how our engine fared."""

    def __init__(self) -> None:
        self.text = ""
        self.count: int | None = None
        """The number of pages, if the document was too short to be cut."""
        self.has_moved_table = False
        """A floating table is on this page, which a plain layout would put on the next."""
        self._check = TextCheck()
        self._cut: Cut | None = None
        self._xml = b""

    def draw(self, file: InputFile) -> Cover:
        return self._check.settled(draw_or_convert(file, "docx", self._draw, self._check.of_pdf))

    def is_as_in_whole_layout(self, file: InputFile) -> bool:
        if not self._cut or self._cut.is_in_table or self.has_moved_table:
            return False
        package = Package(file, "docx")
        if package.related(package.main, "aFChunk"):  # A cover has only the start of an import.
            return False
        return not (self._cut.is_cut and depends_on_rest(package, self._xml))

    def _draw(self, file: InputFile) -> Cover:
        for depth in range(MAX_DEPTH + 1):
            package = Package(file, "docx")
            cut = cut_for_cover(package, depth)
            background = Background(package, cut.root)
            cover = self._draw_excerpt(package, cut.root, background)
            is_one_page = cover.pages == 1
            if not (cut.is_cut and is_one_page):
                break
        else:
            cover.losses += (Loss(reason="limit", share=0),)
        self._cut, self._xml, self.text = cut, cover.xml, cover.text
        self.count = None if cut.is_cut else cover.pages
        cover.losses += self._check.of_excerpt(file, cover)
        cover.image = background.behind(cover.image)
        # Only a full layout would tell how many pages there are.
        return replace(cover, pages=None, has_content=is_one_page and cover.has_content)

    def _draw_excerpt(
        self, package: Package, root: etree._Element, background: Background
    ) -> ExcerptCover:
        draw = partial(draw_package, package, "docx", **hints_for(package, background))
        cover = draw()
        for table in tables_on_first_page(root) if cover.pages != 1 else ():
            if (share := drawn_share(table, cover.text)) < LEAST_DRAWN_SHARE:
                lengthen(table)
                package.write(package.main, root)
                second = draw()
                self.has_moved_table = drawn_share(table, second.text) > share
                return second if self.has_moved_table else cover
        return cover


def hints_for(package: Package, background: Background) -> dict[str, JsonValue]:
    return {
        "withoutPaper": not background.is_plain,
        "textColour": background.text_colour,
        "hasEastAsianText": bool(re.search(EAST_ASIAN_LETTER, package.read(package.main))),
        "maxText": MAX_DRAWN_TEXT,
    }
