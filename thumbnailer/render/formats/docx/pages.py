"""A Word document's pages, and which engine draws each.

Two engines break pages at different places, and one document's pages may be drawn on different
days. So the choice of engine depends on the document alone:

- LibreOffice draws and counts all the pages if the document is long, or if it draws the cover.
  A long document's title page is still its cover.
- Otherwise our engine does. LibreOffice may redraw a page only if it has the same text there.
- If our engine cannot lay out the whole, LibreOffice takes over where it stops, and counts.
"""

import math
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial

from ...errors import Fault, RenderError, is_of_machine, no_such_page
from ...options import MAX_SIZE
from ...toolkit.cover import Cover
from ...toolkit.damage import DAMAGE, Damaged
from ...toolkit.input_file import InputFile
from ...toolkit.judge import note_fallback, with_fallback
from ...toolkit.pages import Pages
from ..ooxml.attempts import converted_pages
from ..ooxml.package import Package
from .cover import WordCover
from .cutting import is_longer_than
from .layout import Layout
from .layouts import Layouts
from .lost_pictures import LostPictures
from .page_text import PageText, text_of_pdf
from .text_check import LOST_TEXT
from .title_page import cover_if_title_page

# This many characters are about 8 pages. Our engine takes some ten times as long as LibreOffice to
# lay out a page. From here on it is several times slower, and at a few hundred it runs out of time.
LONG = 30_000


class WordPages(Pages):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file, None)
        self._package = Package(file, "docx")
        self._layouts = Layouts()
        self._converted = cache(partial(converted_pages, file, "docx"))
        self._lost_pictures = cache(partial(LostPictures, self._package))
        self._cover = WordCover()
        self._has_chosen = False
        self._is_converted = False
        self._is_cover_a_page = False

    def count(self) -> int:
        file = self.file.afresh(MAX_SIZE)
        self._choose_engine(file)
        if self.known_count is None:
            if self._is_converted:
                self.known_count = self._converted().count()
            elif layout := self._layouts.with_page(file, math.inf):
                self.known_count = layout.pages
            else:
                self.known_count = max(self._count_after_failure(file), self._reach + 1)
        return self.known_count

    def draw(self, file: InputFile, number: int) -> Cover:
        if number == 1 and self._is_long:
            with suppress(RenderError, *DAMAGE):
                if title_page := cover_if_title_page(file.afresh(file.size)):
                    return title_page
        cover = self._choose_engine(file.afresh(file.size if number == 1 else MAX_SIZE))
        if number == 1 and self._is_cover_a_page:
            return cover or WordCover().draw(file)
        if self._is_converted:
            self.count()
            return self._converted_page(file, number)
        if not (layout := self._layouts.with_page(file, number)):
            return self._after_failure(file, number)
        if layout.is_whole:
            self.known_count = layout.pages
        if number > layout.pages:
            raise no_such_page(layout.pages)
        convert = partial(self._same_page_converted, file, layout, number)
        return with_fallback(file, partial(layout.draw, file, number), convert)

    def _choose_engine(self, file: InputFile) -> Cover | None:
        """The first call may draw the cover to find out, and then returns it."""
        if self._has_chosen:
            return None
        self._is_converted = self._is_long and self._can_convert()
        cover = None if self._is_converted else self._choose_by_cover(file)
        # With LibreOffice back in action, the choice might be another.
        for setback in filter(is_of_machine, file.setbacks):
            raise setback
        self._has_chosen = True
        return cover

    @cached_property
    def _is_long(self) -> bool:
        # LibreOffice passes over most kinds of imported file, and says nothing.
        if not self._package.related(self._package.main, "aFChunk"):
            with suppress(*DAMAGE):
                return is_longer_than(self._package, LONG)
        return False

    def _can_convert(self) -> bool:
        with suppress(RenderError, *DAMAGE):
            return self._converted().count() > 0
        return False

    def _choose_by_cover(self, file: InputFile) -> Cover | None:
        self._cover = WordCover()
        try:
            cover = self._cover.draw(file)
        except (RenderError, *DAMAGE) as error:
            if is_of_machine(error):
                raise
            return None
        self._is_converted = cover.engine == "libreoffice"
        self._is_cover_a_page = self._is_converted or self._cover.is_as_in_whole_layout(file)
        if self._is_cover_a_page and not self._is_converted:
            self.known_count = self._cover.count
        if self._cover.has_moved_table and not self._is_converted:
            note_fallback(file, "a floating table runs over the first page")
            self._is_converted = self._can_convert()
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
        cover = self._converted_page(file, number)
        if self._reach and number == self._reach + 1 and not self._ends_within_ours(file):
            cover.losses += (LOST_TEXT,)
        return cover

    def _ends_within_ours(self, file: InputFile) -> bool:
        """Whether no text falls between our last page and LibreOffice's next."""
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

    def _converted_page(self, file: InputFile, number: int) -> Cover:
        cover = self._converted().page(number, file.size)
        cover.losses += self._lost_pictures().losses_on(partial(self._converted_text, file, number))
        return cover

    def _converted_text(self, file: InputFile, number: int) -> str:
        if number > self._converted().count():
            raise Damaged("LibreOffice has fewer pages")
        return text_of_pdf(self._converted().pdf_of(file, number))
