"""A Word document, or its first pages, as our engine has laid it out and keeps it."""

from collections.abc import Set
from dataclasses import replace

from pydantic import JsonValue

from ...errors import RenderError, is_of_machine
from ...messages import Kept, Loss
from ...toolkit.browser import KeptDocument
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.xml import parse_xml
from ..ooxml.attempts import bisect_figures, excerpt_of
from ..ooxml.excerpt import ExcerptCover
from ..ooxml.package import Package
from ..ooxml.paragraph_marks import PREFIX, add_marks, mark_of
from ..shortening.lengths import UNSURE_PAGES
from .background import Background
from .cutting import Cut
from .hints import hints_for
from .page_map import PageMap
from .text_check import LOST_TEXT


class Layout:
    def __init__(self, package: Package, cut: Cut, document: KeptDocument) -> None:
        """Lay out what the cut has kept, with pictures that are fit for the file's size."""
        file = package.file
        self.size = file.size
        self._document = document
        self._package = package
        marks = add_marks(cut.root)
        package.write(package.main, cut.root)
        self._background = Background(package, cut.root)
        self._hints = hints_for(package, self._background)
        self._excerpt = excerpt_of(package)
        self._omitted: Set[str] = frozenset()
        kept = self._open(file, {"marks": marks, "markPrefix": PREFIX})
        self._map = PageMap(package, parse_xml(self._excerpt.xml), kept.payload)
        self._losses = [
            (loss, self._map.pages_at(package.places_of_losses.get(index)))
            for index, loss in enumerate(file.losses)
        ]
        self.is_whole = not cut.is_cut
        self.pages = (
            kept.pages if self.is_whole else self._map.page_of_last_paragraph - UNSURE_PAGES
        )
        """How many pages are as in a layout of the whole document."""

    def draw(self, file: InputFile, number: int) -> Cover:
        hints = self._hints | {"page": number}
        file.losses += self.losses_on(number)
        try:
            cover = self._excerpt.cover_of(self._document.draw(file, hints), hints)
        except RenderError:
            if not (figures := self._figures_on(number)):
                raise
            cover = self._draw_without_some(file, hints, figures)
        if self.lacks_text(number, cover.text):
            file.losses.append(LOST_TEXT)
        return replace(
            cover,
            image=self._background.behind(cover.image),
            losses=tuple(file.losses),
            has_content=self._map.has_content(number),
        )

    def losses_on(self, number: int) -> list[Loss]:
        return [loss for loss, spans in self._losses if _includes(spans, number)]

    def lacks_text(self, number: int, drawn: str) -> bool:
        return bool(self._map.text(number).lost_share(drawn))

    def text(self, file: InputFile, number: int) -> str:
        """The text that was laid out on a page, even if the page cannot be drawn."""
        return self._document.draw(file, self._hints | {"page": number, "onlyText": True}).text

    def _open(self, file: InputFile, marks: dict[str, JsonValue]) -> Kept:
        hints = self._hints | self._excerpt.hints("docx") | marks

        def open_without(omitted: Set[str]) -> Kept:
            return self._document.open(file, hints, self._excerpt.zipped(omitted))

        try:
            return open_without(frozenset())
        except RenderError as error:
            if is_of_machine(error) or not (figures := self._excerpt.figures()):
                raise
        _, self._omitted = bisect_figures(open_without, list(figures))
        for name in self._omitted:
            with self._package.losses_at(mark_of(figures[name])):
                file.lose("engine")
        return open_without(self._omitted)  # The bisection may have ended with a failure.

    def _figures_on(self, number: int) -> list[str]:
        return [
            name
            for name, figure in self._excerpt.figures().items()
            if name not in self._omitted and _includes(self._map.pages_at(mark_of(figure)), number)
        ]

    def _draw_without_some(
        self, file: InputFile, hints: dict[str, JsonValue], figures: list[str]
    ) -> ExcerptCover:
        """Each attempt is a layout of its own, so that the other pages stay as they are."""

        def draw(omitted: Set[str]) -> ExcerptCover:
            return self._excerpt.draw(file, "docx", hints, {*self._omitted, *omitted})

        cover, _ = bisect_figures(draw, figures)
        file.lose("engine")
        return cover


def _includes(spans: list[range], page: int) -> bool:
    return any(page in span for span in spans)
