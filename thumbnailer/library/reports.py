"""Reports and bulk retries for operators."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Literal

from ..database import DocumentPool, Row, fetch_all, load_queries
from ..render import FORMATS, RENDERER_VERSION
from .listing import STATES
from .queues import BACKFILL_PRIORITY

QUERIES = load_queries(Path(__file__).with_name("reports.sql"))
SCAN_TIMEOUT = 600
VERSIONS = {
    "versions": json.dumps({name: format.version for name, format in FORMATS.items()}),
    "newest": RENDERER_VERSION,
}


async def summary(pool: DocumentPool, owner: str | None, preview_sizes: Sequence[int]) -> Row:
    parameters = VERSIONS | {"owner": owner, "sizes": list(preview_sizes)}
    async with pool.transaction(SCAN_TIMEOUT) as connection:
        states, failures, newest, [to_draw_again] = [
            await fetch_all(connection, QUERIES[name].format_map(QUERIES), parameters)
            for name in ("by_state", "failures", "newest_failed", "to_draw_again")
        ]
    documents = dict.fromkeys(STATES, 0) | {row["state"]: row["count"] for row in states}
    return {"documents": documents, "failures": failures, "newest_failed": newest, **to_draw_again}


async def count_failed(pool: DocumentPool, codes: list[str]) -> int:
    async with pool.transaction(SCAN_TIMEOUT) as connection:
        [row] = await fetch_all(connection, QUERIES["count_failed"], {"codes": codes})
    return int(row["count"])


async def document(pool: DocumentPool, id: str) -> Row | None:
    return next(iter(await pool.fetch(QUERIES["document"], {"id": id})), None)


async def failed(pool: DocumentPool, code: str | None, owner: str | None) -> AsyncIterator[Row]:
    query = QUERIES["failed"].format_map(QUERIES)
    parameters: Row = {"code": code, "left_out": [], "owner": owner, "after": 0}
    while rows := await pool.fetch(query, parameters):
        for row in rows:
            parameters["after"] = row.pop("position")
            yield row


async def requeue(
    pool: DocumentPool,
    which: Literal["has_failed", "is_outdated", "is_incomplete"],
    **values: object,
) -> Counter[str]:
    """Queue the documents again, behind fresh uploads. Count the `queued` and the `locked`."""
    query = QUERIES["requeue"].format(condition=QUERIES[which])
    counts, after = Counter[str](), 0
    while after is not None:
        parameters = VERSIONS | values | {"after": after, "priority": BACKFILL_PRIORITY}
        [batch] = await pool.fetch(query, parameters)
        counts.update(queued=batch["queued"], locked=batch["found"] - batch["queued"])
        after = batch["last"]
    return counts
