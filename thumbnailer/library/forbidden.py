"""Queues documents that failed as `forbidden` again, once their owner may view them."""

from collections import defaultdict
from collections.abc import Iterable

import psycopg
import structlog

from ..access import Access
from ..database import DocumentPool, Row
from ..errors import Unavailable
from .lifecycle import THIS_MINUTES_SHARE
from .queues import BACKFILL_PRIORITY

IS_FORBIDDEN = "state = 'failed' AND error_code = 'forbidden'"
REQUEUE = f"""
WITH unlocked AS MATERIALIZED (
  SELECT id::text FROM thumbnailer.documents
  WHERE id = ANY (%(ids)s::text[]) AND {IS_FORBIDDEN} FOR UPDATE SKIP LOCKED)
SELECT thumbnailer._queue(ARRAY(TABLE unlocked), %(priority)s::int)
"""
# Those that failed recently are the likeliest to be chosen, but each one has a chance.
SAMPLE = f"""
SELECT id, owner FROM thumbnailer.documents WHERE {IS_FORBIDDEN} AND {THIS_MINUTES_SHARE}
ORDER BY random() * extract(epoch FROM now() - updated_at) LIMIT 50
"""

log = structlog.get_logger()


async def requeue_if_allowed(pool: DocumentPool, access: Access, documents: Iterable[Row]) -> None:
    """If anything is down, they are left for another time."""
    by_owner = defaultdict(list)
    for document in documents:
        by_owner[document["owner"]].append(document["id"])
    try:
        for owner, ids in by_owner.items():
            if allowed := await access.viewable(owner, ids, "thumbnail") if owner else set(ids):
                await pool.fetch(REQUEUE, {"ids": list(allowed), "priority": BACKFILL_PRIORITY})
    except (Unavailable, psycopg.Error) as error:
        log.warning("forbidden documents not checked", cause=type(error).__name__)
