"""A Word document, or its first pages, as the browser has laid it out."""

from collections.abc import Set
from dataclasses import dataclass

from ....errors import RenderError, is_of_machine
from ....messages import MAX_RENDERED_TEXT, Loss
from ....toolkit.browser import Hints, TabDocument, TabPage, image_of
from ....toolkit.input_file import InputFile
from ....toolkit.page_image import PageImage
from ....toolkit.xml import parse_xml
from ...libreoffice.shortening.lengths import UNSURE_PAGES
from ..bisection import bisect_figures, excerpt_of
from ..package import Package
from ..paragraph_marks import PREFIX, add_marks, mark_of
from .cutting import ExcerptBody
from .page_map import PageMap

# A title page has little ink even when it is whole, so this loss claims no share of the page.
LOST_TEXT = Loss(reason="engine", share=0)


@dataclass
class WordPage(PageImage):
    text: str = ""
    """The text that the engine rendered."""


class Layout:
    def __init__(self, package: Package, cut: ExcerptBody) -> None:
        """Lay out what the cut has kept, with pictures that are fit for the file's size."""
        file = package.file
        self._package = package
        marks = add_marks(cut.root)
        package.write(package.main, cut.root)
        self._hints: Hints = {"marks": marks, "markPrefix": PREFIX, "maxText": MAX_RENDERED_TEXT}
        self._excerpt = excerpt_of(package)
        self._omitted: Set[str] = frozenset()
        self._in_tab = self._open(file)
        self.root = parse_xml(self._excerpt.xml)
        self._map = PageMap(package, self.root, self._in_tab.opened.payload)
        self._losses = [
            (loss, self._map.pages_at(package.places_of_losses.get(index)))
            for index, loss in enumerate(file.losses)
        ]
        self._pictured_text = [
            span
            for picture in self._excerpt.pictured_texts()
            for span in self._map.pages_at(mark_of(picture))
        ]
        self.is_cut = cut.is_cut
        self.laid_out = self._in_tab.opened.pages
        self.is_whole = not cut.is_cut and not cut.differs_from_whole
        self.pages = self.laid_out
        """How many of its pages are as in a layout of the whole document."""
        if cut.differs_from_whole:
            self.pages = 0
        elif cut.is_cut and package.has_later_pages:
            self.pages = self._map.page_of_last_paragraph - UNSURE_PAGES
        elif cut.is_cut:
            self.pages = min(1, self.laid_out - 1)

    def render(self, file: InputFile, number: int) -> WordPage:
        file.losses += [loss for loss, spans in self._losses if _includes(spans, number)]
        try:
            page = self._in_tab.render(file, number)
        except RenderError:
            if not (figures := self._figures_on(number)):
                raise
            page = self._render_without_some(file, number, figures)
        if self._map.text(number).lost_share(page.pixels.text):
            file.losses.append(LOST_TEXT)
        return WordPage(
            image_of(page).image,
            is_page=True,
            losses=(*file.losses, *page.pixels.losses),
            without_text=page.without_text,
            has_pictured_text=_includes(self._pictured_text, number),
            has_content=self._map.has_content(number),
            text=page.pixels.text,
        )

    def _open(self, file: InputFile) -> TabDocument:
        def open_without(omitted: Set[str]) -> TabDocument:
            return self._excerpt.open(file, "docx", self._hints, omitted)

        try:
            return open_without(frozenset())
        except RenderError as error:
            if is_of_machine(error) or not (figures := self._excerpt.figures()):
                raise
        in_tab, self._omitted = bisect_figures(open_without, list(figures))
        for name in self._omitted:
            with self._package.losses_at(mark_of(figures[name])):
                file.lose("engine")
        return in_tab

    def _figures_on(self, number: int) -> list[str]:
        return [
            name
            for name, figure in self._excerpt.figures().items()
            if name not in self._omitted and _includes(self._map.pages_at(mark_of(figure)), number)
        ]

    def _render_without_some(self, file: InputFile, number: int, figures: list[str]) -> TabPage:
        """Each attempt is a layout of its own, so that the other pages stay as they are."""

        def render_without(omitted: Set[str]) -> TabPage:
            in_tab = self._excerpt.open(file, "docx", self._hints, {*self._omitted, *omitted})
            return in_tab.render(file, number)

        pixels, _ = bisect_figures(render_without, figures)
        file.lose("engine")
        return pixels


def _includes(spans: list[range], page: int) -> bool:
    return any(page in span for span in spans)
