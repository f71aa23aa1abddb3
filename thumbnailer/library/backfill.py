"""Queues the files that are already in the store."""

import hashlib
import posixpath
from collections import Counter
from collections.abc import AsyncIterator, Callable

from pgboss_consumer import with_retries
from pgboss_consumer.database import Pool

from ..identifiers import MAX_IDENTIFIER, MAX_NAME, is_storable
from .queues import BACKFILL_PRIORITY
from .stores import Listed

BATCH = 250

# A document that is already there keeps its owner and name, and is never given another's file.
SUBMIT = """
SELECT file.key, CASE
  WHEN document.id IS NOT NULL AND document.source_key IS DISTINCT FROM file.key THEN 'id taken'
  WHEN document.source_version = file.version AND document.state <> 'pending' THEN 'unchanged'
  WHEN thumbnailer.submit(
    file.id, coalesce(document.owner, %(owner)s), coalesce(document.name, file.name),
    source_key => file.key, source_version => file.version, priority => %(priority)s) THEN 'queued'
  ELSE 'unchanged' END AS outcome
FROM unnest(%(ids)s::text[], %(names)s::text[], %(keys)s::text[], %(versions)s::text[])
  AS file(id, name, key, version)
LEFT JOIN LATERAL (SELECT * FROM thumbnailer.documents WHERE id = file.id LIMIT 1) document ON true
"""


def stable_id(key: str) -> str:
    """The key itself, shortened with its hash if it is too long for an id."""
    if len(key) <= MAX_IDENTIFIER:
        return key
    digest = hashlib.sha256(key.encode()).hexdigest()
    return f"{key[: MAX_IDENTIFIER - len(digest) - 1]}~{digest}"


async def import_files(
    pool: Pool,
    files: AsyncIterator[Listed],
    owner: str,
    on_progress: Callable[[int], None],
    on_skip: Callable[[str, str], None],
) -> Counter[str]:
    """Count the files `queued`, `unchanged` and `skipped`. Each batch commits by itself."""
    counts = Counter(queued=0, unchanged=0, skipped=0)

    def skip(key: str, reason: str) -> None:
        counts["skipped"] += 1
        on_skip(key, reason)

    async def submit(batch: list[Listed]) -> None:
        parameters = {
            "ids": [stable_id(file.key) for file in batch],
            "names": [posixpath.basename(file.key) for file in batch],
            "keys": [file.key for file in batch],
            "versions": [file.version for file in batch],
            "owner": owner,
            "priority": BACKFILL_PRIORITY,
        }
        for row in await with_retries(lambda: pool.fetch(SUBMIT, parameters)):
            if row["outcome"] == "id taken":
                skip(row["key"], "another document has this id")
            else:
                counts[row["outcome"]] += 1
        on_progress(len(batch))

    batch: list[Listed] = []
    async for file in files:
        if is_storable(file.key, MAX_NAME):
            batch.append(file)
        else:
            skip(file.key, f"its path is not UTF-8, or is over {MAX_NAME} characters")
        if len(batch) == BATCH:
            await submit(batch)
            batch = []
    await submit(batch)
    return counts
