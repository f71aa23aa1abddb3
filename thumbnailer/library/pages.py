"""Pages: which of them viewers are waiting for, and the answers to those requests."""

from dataclasses import asdict, dataclass
from pathlib import Path
from uuid import UUID

from psycopg import sql

from ..database import Connection, DocumentPool, Row, fetch_all, load_queries
from ..errors import ThumbnailerError
from ..render import PictureFormat, Thumbnail
from . import page_cache
from .lifecycle import image_columns

QUERIES = load_queries(Path(__file__).with_name("pages.sql"))
PAGE_SIZES = (256, 512, 1024, 2048)
# One viewer may be waiting for this many pages at a time.
MAX_REQUESTS = 50
# The count of pages is asked for and cached as if it were a page, with this number.
COUNT = 0


@dataclass(frozen=True)
class PageKey:
    document_id: str
    number: int = COUNT
    size: int = PAGE_SIZES[0]
    image_format: PictureFormat = "webp"


@dataclass(frozen=True)
class PageRequest:
    key: PageKey
    subject: str
    cache_bytes: int
    job_id: UUID | None
    """This is None for a page that nobody has asked for yet."""


def rounded_size(size: int) -> int:
    return next((each for each in PAGE_SIZES if each >= size), PAGE_SIZES[-1])


async def ask(pool: DocumentPool, key: PageKey, subject: str, cache_bytes: int) -> Row | None:
    """Have the page drawn. Return a `code` and a `message` if it will not be, for now."""
    more = {"subject": subject, "cache_bytes": cache_bytes, "most_requests": MAX_REQUESTS}
    return next(iter(await pool.fetch(QUERIES["ask"], asdict(key) | more)), None)


async def requests_for(connection: Connection, id: str) -> list[PageRequest]:
    """Those that wait for pages of this document, oldest first."""
    rows = await fetch_all(connection, QUERIES["requests"], {"id": id})
    return [
        PageRequest(
            PageKey(id, row["number"], row["size"], row["image_format"]),
            row["subject"],
            row["cache_bytes"],
            row["job_id"],
        )
        for row in rows
    ]


async def cached_numbers(connection: Connection, like: PageKey, numbers: range) -> set[int]:
    """Which of these pages are cached in that size and format."""
    rows = await fetch_all(connection, QUERIES["cached"], asdict(like) | {"numbers": list(numbers)})
    return {row["number"] for row in rows}


async def store(
    connection: Connection,
    key: PageKey,
    result: Thumbnail | ThumbnailerError | int,
    cache_bytes: int,
    next_to_draw: int | None = None,
) -> None:
    """Cache a locked document's page, the file's reason for having none, or its count of pages."""
    columns: Row = {"next_to_draw": next_to_draw}
    if isinstance(result, Thumbnail):
        columns |= image_columns(result.data) | {"incomplete": result.incomplete}
    elif isinstance(result, int):
        columns["page_count"] = result
    else:
        columns |= {"error_code": result.code, "error_message": result.message}
    await page_cache.add(connection, columns | asdict(key), cache_bytes)


async def close_request(
    connection: Connection, queue_schema: str, key: PageKey, own_job: UUID
) -> None:
    """Forget any request for this page, cancel its job unless it is ours, and wake its viewers."""
    await connection.execute(_on_jobs("close", queue_schema), asdict(key) | {"own_job": own_job})
    await _announce(connection, key.document_id, key.number)


async def fail_request(connection: Connection, job_id: UUID, failure: Row) -> None:
    """Report this `code` and `message` to whoever waits for that job, if it was for a page."""
    for row in await fetch_all(connection, QUERIES["fail"], failure | {"job_id": job_id}):
        await _announce(connection, row["document_id"], row["number"])


async def forget_dead_requests(connection: Connection, queue_schema: str) -> None:
    """Drop those that failed a minute ago or have lost their job, so that they can be made anew."""
    for row in await fetch_all(connection, _on_jobs("forget_dead", queue_schema)):
        await _announce(connection, row["document_id"], row["number"])


async def _announce(connection: Connection, id: str, number: int) -> None:
    await connection.execute(QUERIES["announce"], {"id": id, "number": number})


def _on_jobs(query: str, queue_schema: str) -> sql.Composed:
    return sql.SQL(QUERIES[query]).format(schema=sql.Identifier(queue_schema))
