"""Opens a document's original, from our table or from the configured store."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from .. import tracing
from ..database import DocumentPool, with_retries
from ..errors import Unavailable
from ..render.original import Chunk, Original
from .stores import Store, source_missing

SLICE_BYTES = 2**20
# Less than this within a store's `stall_timeout` is a stall: a trickle holds a worker just as long.
MIN_PROGRESS_BYTES = 2**16
SLICE = """
SELECT version,
  (SELECT start + octet_length(content) FROM thumbnailer.original_pieces
   WHERE document_id = id ORDER BY start DESC LIMIT 1) AS size,
  (SELECT substring(content FROM (%(start)s::bigint - start)::int + 1 FOR %(length)s::int)
   FROM thumbnailer.original_pieces
   WHERE document_id = id AND start <= %(start)s::bigint ORDER BY start DESC LIMIT 1) AS slice
FROM thumbnailer.documents WHERE id = %(id)s
"""


class Download:
    """Reads one document's original, and times that apart from the rendering."""

    def __init__(self, pool: DocumentPool, store: Store | None, id: str, key: str | None) -> None:
        self.seconds = 0.0
        self.source = "database" if key is None else "store"
        self._pool = pool
        self._store = store
        self._id = id
        self._key = key

    async def open(self) -> Original:
        return await Original.open(self._read)

    async def _read(self, wanted: range) -> AsyncGenerator[Chunk, None]:
        if (key := self._key) is None:
            chunks = _read_from_table(self._pool, self._id, wanted)
        elif self._store:
            chunks = _read_from_store(self._store, key, wanted)
        else:
            raise Unavailable(
                "The original is in a store, but THUMBNAILER_SOURCE_STORE is not set."
            )
        start = time.perf_counter()
        try:
            async with aclosing(chunks):
                async for chunk in chunks:
                    yield chunk
        finally:
            self.seconds += (seconds := time.perf_counter() - start)
            tracing.record("download", seconds)


async def _read_from_table(
    pool: DocumentPool, id: str, wanted: range
) -> AsyncGenerator[Chunk, None]:
    start = wanted.start
    while start < wanted.stop:
        asked = {"id": id, "start": start, "length": min(SLICE_BYTES, wanted.stop - start)}
        rows = await with_retries(partial(pool.fetch, SLICE, asked))
        if not rows or rows[0]["slice"] is None:
            raise source_missing("The original is gone.")
        yield (chunk := Chunk(rows[0]["slice"], rows[0]["size"], str(rows[0]["version"])))
        start += len(chunk.data)
        if not chunk.data or start >= chunk.file_size:
            return


async def _read_from_store(store: Store, key: str, wanted: range) -> AsyncGenerator[Chunk, None]:
    """Give up on a read that stalls."""
    progress, deadline = MIN_PROGRESS_BYTES, 0.0
    async with aclosing(store.read(key, wanted)) as chunks:
        while True:
            if progress >= MIN_PROGRESS_BYTES:
                progress, deadline = 0, asyncio.get_running_loop().time() + store.stall_timeout
            try:
                async with asyncio.timeout_at(deadline):
                    chunk = await anext(chunks, None)
            except TimeoutError:
                message = f"The store sent almost nothing for {store.stall_timeout} s."
                raise Unavailable(message) from None
            if chunk is None:
                return
            progress += len(chunk.data)
            yield chunk
