"""A Word document's pages, and which engine draws each.

Two engines break pages at different places, and one document's pages may be drawn on different
days. So the choice of engine depends on the document alone:

- If LibreOffice draws the cover, it draws and counts all the pages.
- Otherwise our engine does. LibreOffice may redraw a page only if it has the same text there.
- If our engine cannot lay out the whole, LibreOffice takes over where it stops, and counts.
"""

import math
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache, partial

from ...errors import Fault, RenderError, no_such_page
from ...options import MAX_SIZE
from ...toolkit.cover import Cover
from ...toolkit.damage import DAMAGE, Damaged
from ...toolkit.input_file import InputFile
from ...toolkit.judge import note_fallback, with_fallback
from ...toolkit.pages import Pages
from ..ooxml.attempts import converted_pages
from ..ooxml.package import Package
from .cover import WordCover
from .layout import Layout
from .layouts import Layouts
from .page_text import PageText, text_of_pdf
from .text_check import LOST_TEXT


class WordPages(Pages):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file, None)
        Package(file, "docx")  # This raises if the package cannot be opened.
        self._layouts = Layouts()
        self._converted = cache(partial(converted_pages, file, "docx"))
        self._cover: WordCover | None = None
        self._is_converted = False
        self._is_cover_a_page = False

    def count(self) -> int:
        if self.known_count is None:
            file = self.file.afresh(MAX_SIZE)
            self._choose_engine(file)
            if self._is_converted:
                self.known_count = self._converted().count()
            elif layout := self._layouts.with_page(file, math.inf):
                self.known_count = layout.pages
            else:
                self.known_count = max(self._count_after_failure(file), self._reach + 1)
        return self.known_count

    def draw(self, file: InputFile, number: int) -> Cover:
        cover = self._choose_engine(file.afresh(file.size if number == 1 else MAX_SIZE))
        if number == 1 and self._is_cover_a_page:
            return cover or WordCover().draw(file)
        if self._is_converted:
            self.count()
            return self._converted().page(number, file.size)
        if not (layout := self._layouts.with_page(file, number)):
            return self._after_failure(file, number)
        if layout.is_whole:
            self.known_count = layout.pages
        if number > layout.pages:
            raise no_such_page(layout.pages)
        convert = partial(self._same_page_converted, file, layout, number)
        return with_fallback(file, partial(layout.draw, file, number), convert)

    def _choose_engine(self, file: InputFile) -> Cover | None:
        """The first call draws the cover to find out, and returns it if it could be drawn."""
        if self._cover:
            return None
        drawer, cover = WordCover(), None
        try:
            cover = drawer.draw(file)
        except (RenderError, *DAMAGE) as error:
            if isinstance(error, RenderError) and error.fault is Fault.MACHINE:
                raise
        self._is_converted = bool(cover and cover.engine == "libreoffice")
        self._is_cover_a_page = self._is_converted or drawer.is_as_in_whole_layout(file)
        if drawer.has_moved_table and not self._is_converted:
            note_fallback(file, "a floating table runs over the first page")
            with suppress(RenderError, *DAMAGE):
                self._is_converted = self._converted().count() > 0
        # With LibreOffice back in action, the choice might be another.
        for setback in file.setbacks:
            if setback.fault is Fault.MACHINE:
                raise setback
        self._cover = drawer
        return cover

    def _same_page_converted(self, file: InputFile, layout: Layout, number: int) -> Cover:
        """If our text on the pages beside it is on LibreOffice's too, none of it is on this one."""
        last = layout.pages if layout.is_whole else number + 1
        if number == last and self._converted().count() != last:
            raise Damaged("LibreOffice has more pages")
        for near in range(max(1, number - 1), min(last, number + 1) + 1):
            if not PageText([layout.text(file, near)]).is_all_in(self._converted_text(file, near)):
                raise Damaged("LibreOffice breaks the pages elsewhere")
        cover = self._converted().page(number, file.size)
        if LOST_TEXT in file.losses and layout.lacks_text(
            number, self._converted_text(file, number)
        ):
            return replace(cover, losses=(*cover.losses, LOST_TEXT))
        return cover

    @property
    def _reach(self) -> int:
        """The last page that is ours, in a document that our engine cannot lay out whole."""
        return max(self._layouts.reach, self._is_cover_a_page)

    def _after_failure(self, file: InputFile, number: int) -> Cover:
        if number > self.count():
            raise no_such_page(self.count())
        if number > self._converted().count():
            raise self._failure()
        cover = self._converted().page(number, file.size)
        if self._reach and number == self._reach + 1 and not self._ends_within_ours(file):
            cover.losses += (LOST_TEXT,)
        return cover

    def _ends_within_ours(self, file: InputFile) -> bool:
        """Whether no text falls between our last page and LibreOffice's next."""
        assert self._cover
        layout = self._layouts.with_page(file, self._reach)
        ours = layout.text(file, self._reach) if layout else self._cover.text
        return PageText([self._converted_text(file, self._reach)]).is_all_in(ours)

    def _count_after_failure(self, file: InputFile) -> int:
        failure = self._failure()
        # Given a file that we know to be damaged, LibreOffice would count the remains as if whole.
        if isinstance(failure, RenderError) and failure.fault is not Fault.FILE:
            note_fallback(file, f"{failure.code}: {failure.cause}")
            with suppress(RenderError, *DAMAGE):
                return self._converted().count()
        raise failure

    def _failure(self) -> Exception:
        failure = self._layouts.failure
        assert failure
        # A `RenderError` is changed on its way out, and this one is needed again.
        return copy(failure) if isinstance(failure, RenderError) else failure

    def _converted_text(self, file: InputFile, number: int) -> str:
        if number > self._converted().count():
            raise Damaged("LibreOffice has fewer pages")
        return text_of_pdf(self._converted().document.pdf_of(file, number))
