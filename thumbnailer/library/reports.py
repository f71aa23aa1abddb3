"""Reports and bulk retries for operators."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, dataclass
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

Group = Literal["has_failed", "is_outdated", "is_incomplete", "is_finished"]


@dataclass(frozen=True)
class Scope:
    """Whose documents a report or a retry is about. By default it is about all of them."""

    owner: str | None = None
    tenant: str | None = None
    format: str | None = None

    def query(self, name: str, groups: Sequence[Group] = ()) -> str:
        """Each condition is left out unless it is needed, so that its index can be used."""
        terms = [
            *["owner = %(owner)s::text"] * bool(self.owner),
            *["coalesce(tenant, owner) = %(tenant)s::text"] * bool(self.tenant),
            *["state = 'failed'"] * (set(groups) == {"has_failed"}),
        ]
        either = " OR ".join(f"({QUERIES[group]})" for group in groups)
        fragments = QUERIES | {
            "scope": " AND ".join(terms) or "true",
            "condition": f"({either}) AND {QUERIES['is_of_format']}",
        }
        return QUERIES[name].format_map(fragments).format_map(fragments)


async def summary(pool: DocumentPool, scope: Scope, preview_sizes: Sequence[int]) -> Row:
    parameters = VERSIONS | asdict(scope) | {"sizes": list(preview_sizes)}
    async with pool.transaction(SCAN_TIMEOUT) as connection:
        counts = await fetch_all(connection, scope.query("by_state"), parameters)
        newest = await fetch_all(connection, scope.query("newest_failed"), parameters)
    return {
        "documents": {
            state: sum(row["count"] for row in counts if row["state"] == state) for state in STATES
        },
        "failures": [
            {name: row[name] for name in ("code", "format", "count")}
            for row in counts
            if row["state"] == "failed"
        ],
        "newest_failed": newest,
        **{name: sum(row[name] for row in counts) for name in ("outdated", "incomplete")},
    }


async def count_failed(pool: DocumentPool, scope: Scope, codes: list[str]) -> int:
    async with pool.transaction(SCAN_TIMEOUT) as connection:
        query = scope.query("count_failed")
        [row] = await fetch_all(connection, query, asdict(scope) | {"codes": codes})
    return int(row["count"])


async def document(pool: DocumentPool, id: str) -> Row | None:
    return next(iter(await pool.fetch(QUERIES["document"], {"id": id})), None)


async def failed(pool: DocumentPool, scope: Scope, code: str | None) -> AsyncIterator[Row]:
    values: Row = asdict(scope) | {"code": code, "left_out": []}
    async for batch in _walk(pool, scope.query("listed", ["has_failed"]), values):
        for row in batch["found"]:
            yield row


async def requeue(
    pool: DocumentPool, scope: Scope, groups: Sequence[Group], **values: object
) -> Counter[str]:
    """Queue those in any of the groups, behind uploads. Count the `found` and the `queued`."""
    counts = Counter[str]()
    values |= VERSIONS | asdict(scope) | {"priority": BACKFILL_PRIORITY}
    async for batch in _walk(pool, scope.query("requeue", groups), values):
        counts.update(found=batch["found"], queued=batch["queued"])
    return counts


async def _walk(pool: DocumentPool, query: str, values: Row) -> AsyncIterator[Row]:
    after = 0
    while after is not None:
        [batch] = await pool.fetch(query, values | {"after": after})
        yield batch
        after = batch["last"]
