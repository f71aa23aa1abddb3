"""A Word document's cover, drawn from a little more than its first page."""

from dataclasses import replace
from functools import partial

from lxml import etree

from ...errors import RenderError, is_of_machine
from ...messages import Loss
from ...toolkit.browser import KeptDocument
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ..ooxml.attempts import draw_or_convert, draw_package
from ..ooxml.excerpt import ExcerptCover
from ..ooxml.package import Package
from .background import Background
from .cutting import Cut, cut_for_cover, depends_on_rest
from .floating_tables import drawn_share, lengthen, tables_on_first_page
from .hints import hints_for
from .layout import Layout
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
        earlier = len(file.losses)
        for depth in range(MAX_DEPTH + 1):
            package = Package(file, "docx")
            cut = cut_for_cover(package, depth)
            background = Background(package, cut.root)
            cover = self._draw_excerpt(package, cut.root, background)
            is_one_page = cover.pages == 1
            if not (cut.is_cut and is_one_page):
                break
        if not is_one_page and not self.has_moved_table:
            file.losses[earlier:] = _without_later_pages(file, depth, file.losses[earlier:])
            cover.losses = tuple(file.losses)
        if cut.is_cut and is_one_page:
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


def _without_later_pages(file: InputFile, depth: int, losses: list[Loss]) -> list[Loss]:
    """Leave out what the file lacks past page one, which takes another layout to tell.

    What our engine lost always counts, because LibreOffice may yet draw it.
    """
    of_engine = [loss for loss in losses if loss.reason == "engine"]
    if of_engine == losses:
        return losses
    package = Package(file.afresh(file.size), "docx")
    try:
        layout = Layout(package, cut_for_cover(package, depth), KeptDocument("docx"))
    except RenderError as error:
        if is_of_machine(error):
            raise
        return losses
    return of_engine + [loss for loss in layout.losses_on(1) if loss.reason != "engine"]
