"""Pages for what has no paper of its own, such as a sheet, a text or a message."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, takewhile
from typing import NamedTuple, NoReturn

from ..errors import no_such_page
from ..messages import Loss
from .document import Document
from .input_file import InputFile
from .page_image import PageImage

MAX_PAGES = 1000
# A page skips the blank space before its content only if there is more than this, in CSS pixels.
MAX_GAP = 200

Span = tuple[float, float]
"""Where something starts and ends, along one axis."""
Page = Callable[[int], PageImage]
"""It renders one page, at the size that it is given."""


class Section(NamedTuple):
    """A run of pages, such as one sheet of a workbook."""

    pages: Sequence[Page]
    title: str = ""
    """If it has one, it is in the outline."""
    is_cut: bool = False
    """The file has more after these pages, which a limit leaves out."""


class Paperless(Document):
    """Its thumbnail shows its start, larger than page 1 does, and needs none of its sections."""

    def __init__(
        self,
        file: InputFile,
        thumbnail: Callable[[InputFile], PageImage],
        sections: Callable[[InputFile], Iterable[Section]],
    ) -> None:
        super().__init__(file)
        self.render_thumbnail = thumbnail
        self.sections = sections

    def count(self) -> int:
        self.known_count = len(self._pages)
        return self.known_count

    def render(self, file: InputFile, number: int) -> PageImage:
        if number > self.count():
            raise no_such_page(self.count())
        return self._pages[number - 1](file.size)

    def thumbnail(self, size: int) -> PageImage:
        return replace(self.labelled(self.render_thumbnail(self.file.afresh(size))), pages=None)

    @cached_property
    def _pages(self) -> list[Page]:
        pages: list[Page] = []
        self.outline = []
        for section in self.sections(self.file.afresh(self.file.size)):
            if section.title and len(pages) < MAX_PAGES:
                self.outline.append((section.title, len(pages) + 1))
            room = MAX_PAGES - len(pages)
            pages += section.pages[:room]
            if section.is_cut or len(section.pages) > room:
                self.is_incomplete = True
                pages[-1] = partial(_last_before_a_cut, pages[-1])
        return pages


def _last_before_a_cut(page: Page, size: int) -> PageImage:
    rendered = page(size)
    return replace(rendered, losses=(*rendered.losses, Loss(reason="limit", share=0)))


def unreadable(error: Exception, title: str = "") -> Section:
    """A section that cannot be read keeps its place, as one page that gives the reason."""

    def fail(_: int) -> NoReturn:
        raise error

    return Section([fail], title)


def cut(spans: Iterable[Span], room: float) -> Iterator[Span]:
    """Yield the stretch that each page shows, at most `room` long.

    Every span that is no longer than that lies whole on some page, so pages overlap where spans do.
    A longer span goes on from page to page. No page is without a span.
    """
    pending, stop = deque(sorted(set(spans))), 0.0

    def next_start(limit: float) -> float:
        reached = takewhile(lambda span: span[0] < limit, pending)
        return next((start for start, end in reached if limit < end <= start + room), limit)

    while pending:
        first = pending[0][0]
        keeps_gap = 0 <= first - stop <= MAX_GAP and next_start(stop + room) > first
        start = stop if keeps_gap else first
        limit, ends = start + room, []
        rest = next_start(limit)
        while pending and pending[0][0] < rest:
            ends.append(pending.popleft()[1])
        pending.extendleft((rest, end) for end in ends if end > limit)
        stop = max(rest, max((end for end in ends if end <= limit), default=rest))
        yield start, stop


def extent(spans: Iterable[Span]) -> float:
    """The least room in which `cut` makes one page of these."""
    starts, ends = zip(*spans, strict=True)
    return float(max(ends) - (min(starts) if min(starts) > MAX_GAP else 0))


def down_then_across(
    bands: Sequence[tuple[Span, Iterable[Span]]], room: float, most: int = MAX_PAGES
) -> tuple[list[tuple[Span, Span]], bool]:
    """Cut each band of columns by the spans that go down it. Return each page's stretch across and
    down, and whether any were left out. The bands share the `most` pages, so that rows stay whole.
    """
    cuts = [cut(spans, room) for _, spans in bands]
    pages: list[list[Span]] = [[] for _ in bands]
    going, left = deque(range(len(bands))), most
    while going and left:
        index = going.popleft()
        for down in islice(cuts[index], 1):
            pages[index].append(down)
            going.append(index)
            left -= 1
    tiles = [(band[0], down) for band, own in zip(bands, pages, strict=True) for down in own]
    return tiles, any(next(cuts[index], None) for index in going)
