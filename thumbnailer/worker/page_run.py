"""Chooses the next page to render while a document is open."""

from dataclasses import replace

from ..database import Connection, DocumentPool
from ..library import page_cache, pages
from ..library.pages import COUNT, Contents, Origin, PageKey, PageRequest
from ..render import Document, Thumbnail

# After its own page, a run may take this long, or as long as that page took. For RUN_SECONDS it
# keeps other jobs from opening its document, since it will probably serve their pages too.
RUN_SECONDS = 3
# The more a document has cost to open, the further we read ahead, so that it is opened less often.
READ_AHEAD, READ_AHEAD_PER_SECOND = 4, 10
# Pages that nobody has asked for may take at most this share of the cache in one run, so that they
# never push out the page that was asked for.
READ_AHEAD_SHARE = 1 / 8
COSTLY_SECONDS = 2

Result = Thumbnail | Contents


async def contents_of(opened: Document) -> Contents:
    return Contents(await opened.count(), await opened.outline(), await opened.is_incomplete())


class Run:
    """First come the pages that are asked for. Then come those after the one that is being read."""

    def __init__(self, origin: Origin, cost: float) -> None:
        """`cost` is how many seconds it took to open the document and render the job's own page."""
        self.origin = origin
        self.seconds = max(RUN_SECONDS, cost)
        self.unsaved_contents: Contents | None = None
        self._is_costly = cost >= COSTLY_SECONDS
        self._reach = round(cost * READ_AHEAD_PER_SECOND) if self._is_costly else READ_AHEAD
        self._count: int | None = None
        self._being_read: dict[bool, PageRequest] = {}
        """A reader follows the pictures, and perhaps the text too. The key says which."""
        self._bytes_rendered = 0

    async def learn_from(self, result: Result, opened: Document) -> None:
        """A page that knows the count makes the contents cost nothing."""
        if isinstance(result, Thumbnail) and result.pages and not self._count:
            result = await contents_of(opened)
        if isinstance(result, Contents):
            self._count, self.unsaved_contents = result.count, result

    def note_done(self, request: PageRequest, result: Result, *, is_allowed: bool) -> None:
        if not is_allowed:
            self._being_read.clear()
            return
        self.unsaved_contents = None
        if not isinstance(result, Thumbnail):
            return
        self._bytes_rendered += page_cache.bytes_for(result.data)
        # A reader may show one large page, and beside it a strip of small ones.
        known = self._being_read.get(request.key.is_text)
        if request.job_id and (not known or request.key.size >= known.key.size):
            self._being_read[request.key.is_text] = request

    async def find_readers(self, pool: DocumentPool, own: PageRequest) -> None:
        """A costly run, such as one that counts, also serves those who were already reading."""
        if self._is_costly and not self.unsaved_contents:
            for key in await pages.last_cached(pool, own.key.document_id):
                self._being_read.setdefault(key.is_text, replace(own, key=key))

    def resume_at(self, key: PageKey) -> int | None:
        """The page at which to go on reading ahead once this one is viewed, or None if not due."""
        if not (reader := self._being_read.get(key.is_text)):
            return None
        # The next run has to be done by the time that the reader gets there.
        stop, lead = self._ahead_of(reader).stop, max(2, self._reach // 16)
        is_due = key == replace(reader.key, number=stop - lead)
        return stop if is_due and stop <= (self._count or stop) else None

    async def next_request(
        self, connection: Connection, waiting: list[PageRequest]
    ) -> PageRequest | None:
        # Counting may take a whole layout, which the end of this run would cut short and waste.
        if asked := [request for request in waiting if request.key.number != COUNT]:
            return asked[0]
        due = []
        for reader in self._being_read.values():
            ahead = self._ahead_of(reader)
            if self._bytes_rendered <= reader.cache_bytes * READ_AHEAD_SHARE:
                cached = await pages.cached_numbers(connection, reader.key, ahead)
                due += [
                    replace(reader, key=replace(reader.key, number=number), job_id=None)
                    for number in ahead
                    if number not in cached
                ][:1]
        return min(due, key=lambda each: (each.key.number, each.key.is_text), default=None)

    def _ahead_of(self, reader: PageRequest) -> range:
        last = reader.key.number + self._reach
        return range(reader.key.number + 1, min(last, self._count or last) + 1)
