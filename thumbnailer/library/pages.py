"""Pages: which of them viewers are waiting for, and the answers to those requests."""

import json
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from uuid import UUID

from psycopg import sql

from ..database import Connection, DocumentPool, Row, fetch_all, load_queries
from ..render import RENDERER_VERSION, OutlineEntry, PageFormat, Thumbnail
from ..version import VERSION
from . import page_cache
from .lifecycle import image_columns

QUERIES = load_queries(Path(__file__).with_name("pages.sql"))
PAGE_SIZES = (256, 512, 1024, 2048)
# One viewer may be waiting for this many pages at a time.
MAX_REQUESTS = 50
# The count of pages is asked for and cached as if it were a page, with this number.
COUNT = 0
# Any release may render pages better, so none serves an earlier one's.
RELEASE = [*map(int, re.findall(r"\d+", VERSION)[:3]), RENDERER_VERSION]


@dataclass(frozen=True)
class PageKey:
    document_id: str
    number: int = COUNT
    size: int = PAGE_SIZES[0]
    image_format: PageFormat = "webp"

    @property
    def is_text(self) -> bool:
        return self.image_format == "text"


@dataclass(frozen=True)
class PageRequest:
    key: PageKey
    subject: str
    cache_bytes: int
    job_id: UUID | None
    """This is None for a page that nobody has asked for yet."""
    release: list[int]
    """That of the API that asked."""


@dataclass(frozen=True)
class Contents:
    """What counting a document's pages finds."""

    count: int
    outline: list[OutlineEntry]
    is_incomplete: bool


@dataclass(frozen=True)
class Origin:
    """What a page was made from."""

    edition: bytes
    """It stands for the document's content and name, as the database knows them."""
    source: str
    """It stands for what only a worker knows: the file in the store, and the engines at hand."""
    release: list[int]

    def after_change_of_engine(self) -> "Origin":
        """LibreOffice breaks pages elsewhere, so storing one of its pages drops the browser's."""
        return replace(self, source=f"{self.source} changed engine")


def rounded_size(size: int) -> int:
    return next((each for each in PAGE_SIZES if each >= size), PAGE_SIZES[-1])


async def ask(pool: DocumentPool, key: PageKey, subject: str, cache_bytes: int) -> Row | None:
    """Have the page rendered. Return a `code` and a `message` if it will not be, for now."""
    more = {"subject": subject, "cache_bytes": cache_bytes, "most_requests": MAX_REQUESTS}
    rows = await pool.fetch(QUERIES["ask"], asdict(key) | more | {"release": RELEASE})
    return next(iter(rows), None)


async def requests_for(
    connection: Connection, queue_schema: str, id: str, own_job: UUID
) -> list[PageRequest]:
    """Return the requests for this document's pages that our job may serve, oldest first."""
    query = _on_jobs("requests", queue_schema)
    rows = await fetch_all(connection, query, {"id": id, "own_job": own_job})
    return [
        PageRequest(
            PageKey(id, row["number"], row["size"], row["image_format"]),
            row["subject"],
            row["cache_bytes"],
            row["job_id"],
            row["release"],
        )
        for row in rows
    ]


async def cached_numbers(connection: Connection, like: PageKey, numbers: range) -> set[int]:
    """Which of these pages are cached in that size and format."""
    rows = await fetch_all(connection, QUERIES["cached"], asdict(like) | {"numbers": list(numbers)})
    return {row["number"] for row in rows}


async def last_cached(pool: DocumentPool, id: str) -> list[PageKey]:
    """The picture of this document that was cached or viewed last, and likewise its text."""
    return [PageKey(id, **row) for row in await pool.fetch(QUERIES["last"], {"id": id})]


async def has_changed_engine(connection: Connection, id: str, origin: Origin) -> bool:
    """Whether the cache has pages that LibreOffice made after the browser had failed."""
    columns = asdict(origin.after_change_of_engine()) | {"document_id": id}
    return bool(await fetch_all(connection, QUERIES["any_of_origin"], columns))


async def store(
    connection: Connection,
    key: PageKey,
    origin: Origin,
    result: Thumbnail | Contents,
    cache_bytes: int,
    resume_at: int | None = None,
) -> None:
    """Cache a locked document's page, or its count of pages, in place of any of another origin."""
    columns: Row = asdict(key) | asdict(origin) | {"next_to_draw": resume_at}
    await connection.execute(QUERIES["drop_others"], columns)
    if isinstance(result, Thumbnail):
        columns |= image_columns(result.data) | {"incomplete": result.incomplete}
    else:
        outline = json.dumps(result.outline, ensure_ascii=False)
        columns |= {
            "page_count": result.count,
            "outline": outline,
            "incomplete": result.is_incomplete,
        }
    await page_cache.add(connection, columns, cache_bytes)


async def close_request(connection: Connection, key: PageKey, own_job: UUID) -> None:
    """Forget any request for this page, cancel its job unless it is ours, and wake its viewers."""
    await connection.execute(QUERIES["close"], asdict(key) | {"own_job": own_job})


async def fail_request(connection: Connection, job_id: UUID, failure: Row) -> None:
    """Report this `code` and `message` to whoever waits for that job, if it was for a page."""
    await connection.execute(QUERIES["fail"], failure | {"job_id": job_id})


async def forget_dead_requests(connection: Connection, queue_schema: str) -> None:
    """Drop those that are stale, failed a minute ago or have lost their job."""
    await connection.execute(_on_jobs("forget_dead", queue_schema))


def _on_jobs(query: str, queue_schema: str) -> sql.Composed:
    return sql.SQL(QUERIES[query]).format(schema=sql.Identifier(queue_schema))
