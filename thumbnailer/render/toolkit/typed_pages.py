"""Plain text as pages of fixed-width type, where the lines can be counted without a layout."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import NamedTuple

from .page_image import PageImage
from .paging import MAX_PAGES, Section
from .paper import INK, MONO, Paper, printable, span

# A letter is this share of the type's size wide, and a line this share high.
ADVANCE, LEADING = 0.6, 1.4
MARGIN = 36
# These letters take two columns, so FILLER stands after each of them while lines are cut.
WIDE = re.compile(
    "[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60"
    "\U0001f300-\U0003ffff]"
)
FILLER = "\uffff"
LONG_BLANK = " " * 200

Colours = Callable[[str, int, int], Iterable[tuple[int, int, str]]]
"""Given the text and a stretch of it, it gives the start, end and colour of its coloured parts."""


class PageSetup(NamedTuple):
    shape: tuple[int, int]
    columns: int

    @property
    def type_size(self) -> float:
        return (self.shape[0] - 2 * MARGIN) / self.columns / ADVANCE

    @property
    def lines(self) -> int:
        return int((self.shape[1] - 2 * MARGIN) / (self.type_size * LEADING))


PROSE = PageSetup((791, 1024), 80)
CODE = PageSetup((791, 1024), 100)
WIDE_CODE = PageSetup((1024, 791), 132)


def typed_pages(text: str, setup: PageSetup, colours: Colours = lambda *_: ()) -> Section:
    """Long lines are wrapped, and long runs of blank space are shortened, so no page is blank."""
    text = "\n".join(map(str.rstrip, printable(text).expandtabs(4).split("\n")))
    text = re.sub(r"\n\n\n\n+", "\n\n\n", re.sub(f"{LONG_BLANK} *", "    ", text)).strip("\n")
    if not text.isascii():
        text = WIDE.sub(rf"\g<0>{FILLER}", text)
    # A line is whole if it fits. Otherwise it ends after its last space, or else between letters.
    most = f"{{1,{setup.columns}}}"
    line = re.compile(rf"\n|.{most}+(?:\n|\Z)|.{most}(?<=\S) +|.{most}(?!{FILLER})")
    starts = islice(line.finditer(text), 0, (MAX_PAGES + 1) * setup.lines, setup.lines)

    def render(start: int, size: int) -> PageImage:
        spans = [each.span() for each in islice(line.finditer(text, start), setup.lines)]
        return _page(text, spans, list(colours(text, start, spans[-1][1])), setup, size)

    return Section([partial(render, first.start()) for first in starts])


def _page(
    text: str,
    lines: list[tuple[int, int]],
    colours: list[tuple[int, int, str]],
    setup: PageSetup,
    size: int,
) -> PageImage:
    paper = Paper(setup.shape, size)
    for index, (start, end) in enumerate(lines):
        pieces, at = [], start
        for first, last, colour in colours:
            if first < end and last > start:
                pieces += [(at, first, INK), (max(first, start), at := min(last, end), colour)]
        pieces.append((at, end, INK))
        markup = "".join(
            span(text[first:last].replace(FILLER, "").replace("\n", ""), colour)
            for first, last, colour in pieces
        )
        typeset = paper.typeset(markup, MONO, setup.type_size)
        top = MARGIN + index * setup.type_size * LEADING
        # A script that the font lacks may be wider than its columns.
        fitted = typeset.squeezed_to(paper.width - MARGIN * 3 / 2)
        paper.write(fitted, MARGIN, top, paper.width, paper.height)
    return paper.finished()
