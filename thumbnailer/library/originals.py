"""Fetches a document's original, from our table or from the configured store."""

import asyncio
import sys

from pgboss_consumer.database import Pool, with_retries

from ..errors import Unavailable
from .lifecycle import LockedDocument
from .stores import EmptyFolder, SourceMissing, Store, Target

SLICE_BYTES = 2**20
# Less than this within a store's `stall_timeout` is a stall: a trickle holds a worker as long.
MIN_PROGRESS_BYTES = 2**16
SLICE = """
SELECT
  (SELECT start + octet_length(content) FROM thumbnailer.original_pieces
   WHERE document_id = id ORDER BY start DESC LIMIT 1) AS size,
  (SELECT substring(content FROM (%(place)s::bigint - start)::int + 1 FOR %(length)s::int)
   FROM thumbnailer.original_pieces
   WHERE document_id = id AND start <= %(place)s::bigint ORDER BY start DESC LIMIT 1) AS slice
FROM thumbnailer.documents WHERE id = %(id)s AND version = %(version)s
"""
ANY_IN_STORE = "SELECT FROM thumbnailer.documents WHERE source_key IS NOT NULL LIMIT 1"


class Originals:
    def __init__(self, pool: Pool, store: Store | None) -> None:
        self.store = store
        self._pool = pool

    def has_ranges(self, document: LockedDocument) -> bool:
        return document.source_key is None or bool(self.store and self.store.has_ranges)

    async def copy(
        self, document: LockedDocument, target: Target, part: range | None = None
    ) -> None:
        if document.source_key is None:
            await with_retries(lambda: self._copy_pieces(document, target, part))
        elif self.store:
            await _copy_unless_stalled(self.store, document.source_key, target, part)
        else:
            raise Unavailable(
                "The original is in a store, but THUMBNAILER_SOURCE_STORE is not set."
            )

    async def check_store(self) -> None:
        try:
            if self.store:
                await self.store.check()
        except EmptyFolder:
            if await self._pool.fetch(ANY_IN_STORE):  # otherwise it is simply new
                raise

    async def _copy_pieces(
        self, document: LockedDocument, target: Target, part: range | None
    ) -> None:
        part = part or range(sys.maxsize)
        while (place := part.start + target.size) < part.stop:
            wanted = {"place": place, "length": min(SLICE_BYTES, part.stop - place)}
            rows = await self._pool.fetch(
                SLICE, wanted | {"id": document.id, "version": document.version}
            )
            if not rows or (not rows[0]["slice"] and rows[0]["size"] != place):
                raise SourceMissing("The original is gone.")
            target.expect(rows[0]["size"])
            target.write(rows[0]["slice"])
            part = range(part.start, min(part.stop, rows[0]["size"]))


async def _copy_unless_stalled(store: Store, key: str, target: Target, part: range | None) -> None:
    copying = asyncio.create_task(store.copy(key, target, part))
    try:
        while True:
            before = target.size
            await asyncio.wait([copying], timeout=store.stall_timeout)
            if copying.done():
                return copying.result()
            if target.size - before < MIN_PROGRESS_BYTES:
                raise Unavailable(f"The store sent next to nothing for {store.stall_timeout} s.")
    finally:
        copying.cancel()
