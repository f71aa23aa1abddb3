"""Queues documents that failed as `forbidden` again, once their owner may view them."""

from collections import defaultdict
from collections.abc import Iterable

import psycopg
import structlog

from ..access import Access
from ..database import DocumentPool, Row
from ..errors import ErrorCode, Unavailable

IS_FORBIDDEN = "state = 'failed' AND error_code = 'forbidden'"
REQUEUE = f"""
WITH unlocked AS MATERIALIZED (
  SELECT id::text FROM thumbnailer.documents
  WHERE id = ANY (%(ids)s::text[]) AND {IS_FORBIDDEN} FOR UPDATE SKIP LOCKED)
SELECT ARRAY(TABLE unlocked) AS ids, thumbnailer._queue(ARRAY(TABLE unlocked), %(priority)s::int)
"""
# Those that failed recently are the likeliest to be chosen, but each one has a chance.
SAMPLE = f"""
SELECT id, owner, state, error_code FROM thumbnailer.documents WHERE {IS_FORBIDDEN}
ORDER BY random() * extract(epoch FROM now() - updated_at) LIMIT 50
"""

log = structlog.get_logger()


def is_forbidden(document: Row) -> bool:
    return bool(document["error_code"] == ErrorCode.FORBIDDEN and document["state"] == "failed")


async def requeue_if_allowed(
    pool: DocumentPool, access: Access, documents: Iterable[Row], priority: int
) -> set[str]:
    """Return the ids that were queued. If anything is down, they are left for another time."""
    by_owner = defaultdict(list)
    for document in filter(is_forbidden, documents):
        by_owner[document["owner"]].append(document["id"])
    queued: set[str] = set()
    try:
        for owner, ids in by_owner.items():
            if allowed := await access.viewable(owner, ids):
                [row] = await pool.fetch(REQUEUE, {"ids": list(allowed), "priority": priority})
                queued.update(row["ids"])
    except (Unavailable, psycopg.Error) as error:
        log.warning("forbidden documents not checked", cause=type(error).__name__)
    return queued
