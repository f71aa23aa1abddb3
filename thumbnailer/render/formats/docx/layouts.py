"""Lays out no more of a Word document than its pages so far have needed."""

import math

from ...errors import RenderError, is_of_machine
from ...options import PAGE_SIZE
from ...toolkit.browser import KeptDocument
from ...toolkit.damage import DAMAGE
from ...toolkit.input_file import InputFile
from ..ooxml.package import Package
from ..shortening.lengths import UNSURE_PAGES
from .cutting import cut_for_pages
from .layout import Layout

# Lengths are in pages, as far as those can be estimated.
FIRST_LENGTH = 4
# Someone who reads past the end of a layout will probably read on, so the next is much longer.
GROWTH = 6


class Layouts:
    def __init__(self) -> None:
        self.failure: Exception | None = None
        """Why the whole document cannot be laid out, once that is known."""
        self.reach = 0
        """After a failure, how many pages can be laid out all the same."""
        self._longest = math.inf
        self._length = 0.0
        self._document = KeptDocument("docx")
        self._layout: Layout | None = None

    def with_page(self, file: InputFile, number: float) -> Layout | None:
        """Return a layout that has this page or is whole, or None if our engine cannot make one."""
        while not (self.failure and number > self.reach):
            layout, length = self._layout, max(FIRST_LENGTH, number + UNSURE_PAGES + 1)
            if layout and (layout.is_whole or number <= layout.pages):
                # Counting needs no pictures, and a page needs them at its own size.
                if number == math.inf or layout.size >= file.size:
                    return layout
            elif layout:
                length = max(length, self._length * GROWTH)
            if self.failure:
                return self._lay_out(file, self._longest)
            try:
                self._lay_out(file, length)
            except (RenderError, *DAMAGE) as error:
                if is_of_machine(error):
                    raise
                if whole := self._find_reach(file):
                    return whole
                self.failure = error
        return None

    def _lay_out(self, file: InputFile, length: float) -> Layout:
        self._layout, self._length = None, length
        package = Package(file.afresh(max(file.size, PAGE_SIZE)), "docx", has_later_pages=True)
        self._layout = Layout(package, cut_for_pages(package, length), self._document)
        return self._layout

    def _find_reach(self, file: InputFile) -> Layout | None:
        """Try a fixed series of lengths, so that the reach does not depend on what was asked.

        Return the whole layout if it turns out that only our cut was at fault.
        """
        length = FIRST_LENGTH
        try:
            while not (layout := self._lay_out(file, length)).is_whole:
                self._longest, self.reach = length, layout.pages
                length *= 2
        except (RenderError, *DAMAGE) as error:
            if is_of_machine(error):
                raise
            return None
        return layout
