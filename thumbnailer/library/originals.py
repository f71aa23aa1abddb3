"""Fetches a document's original, from our table or from the configured store."""

import tempfile
from typing import IO

from pgboss_consumer.database import Pool

from ..errors import Unavailable
from .lifecycle import Document
from .stores import SourceMissing, SourceTooLarge, Store

SLICE_BYTES = 4 * 2**20
SLICE = """
SELECT octet_length(content) AS size,
  CASE WHEN octet_length(content) <= %(limit)s
    THEN substring(content FROM %(start)s::int + 1 FOR %(length)s::int) END AS slice
FROM thumbnailer.originals JOIN thumbnailer.documents ON id = document_id
WHERE id = %(id)s AND version = %(version)s
"""


class Originals:
    def __init__(self, pool: Pool, store: Store | None, limit: int) -> None:
        self._pool = pool
        self._store = store
        self._limit = limit

    async def fetch(self, document: Document) -> IO[bytes]:
        """Return an open, nameless copy: nothing is left on disk if this process is killed."""
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
        try:
            if document.source_key is None:
                await self._copy_stored(document, copy)
            elif self._store:
                await self._store.copy(document.source_key, copy, self._limit)
            else:
                raise Unavailable(
                    "The original is in a store, but THUMBNAILER_SOURCE_STORE is not set."
                )
        except BaseException:
            copy.close()
            raise
        return copy

    async def _copy_stored(self, document: Document, copy: IO[bytes]) -> None:
        wanted = {"id": document.id, "version": document.version, "limit": self._limit}
        while True:
            rows = await self._pool.fetch(
                SLICE, wanted | {"start": copy.tell(), "length": SLICE_BYTES}
            )
            if not rows:
                raise SourceMissing("The original is gone.")
            if rows[0]["size"] > self._limit:
                raise SourceTooLarge
            copy.write(rows[0]["slice"])
            if copy.tell() >= rows[0]["size"]:
                return
