"""Chooses the next page to render while a document is open."""

from dataclasses import replace

from ..database import Connection
from ..library import page_cache, pages
from ..library.pages import COUNT, Contents, Origin, PageKey, PageRequest
from ..render import Document, Thumbnail

READ_AHEAD = 4
# Pages that nobody has asked for may take at most this share of the cache in one run, so that they
# never push out the page that was asked for.
READ_AHEAD_SHARE = 1 / 8

Result = Thumbnail | Contents


async def contents_of(opened: Document) -> Contents:
    return Contents(await opened.count(), await opened.outline(), await opened.is_incomplete())


class Run:
    """First come the pages that are asked for. Then come those after the one that is being read."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.unsaved_contents: Contents | None = None
        self._count: int | None = None
        self._being_read: PageRequest | None = None
        self._bytes_rendered = 0

    async def learn_from(self, result: Result, opened: Document) -> None:
        """A page that knows the count makes the contents cost nothing."""
        if isinstance(result, Thumbnail) and result.pages and not self._count:
            result = await contents_of(opened)
        if isinstance(result, Contents):
            self._count, self.unsaved_contents = result.count, result

    def note_done(self, request: PageRequest, result: Result, *, is_allowed: bool) -> None:
        if not is_allowed:
            self._being_read = None
            return
        self.unsaved_contents = None
        if not isinstance(result, Thumbnail):
            return
        self._bytes_rendered += page_cache.bytes_for(result.data)
        # A reader shows one large page, and beside it a strip of small ones.
        if request.job_id and (
            not self._being_read or request.key.size >= self._being_read.key.size
        ):
            self._being_read = request

    def resume_at(self, key: PageKey) -> int | None:
        """The page at which to go on reading ahead once this one is viewed, or None if not due."""
        ahead = self._ahead()
        is_near_the_end = (
            ahead
            and self._being_read
            and key == replace(self._being_read.key, number=ahead.stop - 2)
        )
        return ahead.stop if is_near_the_end and ahead.stop <= (self._count or ahead.stop) else None

    async def next_request(
        self, connection: Connection, waiting: list[PageRequest]
    ) -> PageRequest | None:
        if waiting:
            # Counting may take a whole layout, so it comes after the pages.
            return min(waiting, key=lambda request: request.key.number == COUNT)
        reader = self._being_read
        if not reader or self._bytes_rendered > reader.cache_bytes * READ_AHEAD_SHARE:
            return None
        cached = await pages.cached_numbers(connection, reader.key, self._ahead())
        number = next((each for each in self._ahead() if each not in cached), None)
        return (
            replace(reader, key=replace(reader.key, number=number), job_id=None) if number else None
        )

    def _ahead(self) -> range:
        if not self._being_read:
            return range(0)
        number = self._being_read.key.number
        last = min(number + READ_AHEAD, self._count or number + READ_AHEAD)
        return range(number + 1, last + 1)
