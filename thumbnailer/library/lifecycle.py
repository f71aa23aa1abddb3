"""A document's changes of state. Each function runs in the caller's transaction."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from psycopg import sql

from pgboss_consumer import Claim, Turns

from ..database import Connection, Row, fetch_all, load_queries
from ..render import RENDERER_VERSION, Thumbnail
from .queues import RENDER

QUERIES = load_queries(Path(__file__).with_name("lifecycle.sql"))
THIS_MINUTES_SHARE = QUERIES["in_this_minutes_share"].format_map(QUERIES)


@dataclass(frozen=True)
class LockedDocument:
    id: str
    job_is_for: str | None
    """The viewer who asked for its thumbnail, or else its owner, if it has one."""
    name: str
    version: int
    source_key: str | None
    job_id: UUID | None
    rendered_as: str | None
    """The format of its present thumbnail, if it has one."""
    edition: bytes | None
    """What its pages must be made from. It is None if its original is known to be gone."""
    is_own_job: bool
    may_adopt: bool


def claim_condition(queue: str = RENDER, *, is_store_down: bool = False) -> str:
    """Return SQL that skips a job if its document is locked, or if its original is out of reach."""
    if not is_store_down:
        return QUERIES["is_unlocked"]
    # This test saves reading a whole backlog when none of its documents has its own content.
    shortcut = QUERIES["any_waits_with_content"] if queue == RENDER else "true"
    return f"{shortcut} AND {QUERIES['is_unlocked_with_content']}"


def image_columns(image: bytes) -> Row:
    """What is stored of any picture, whether a thumbnail, a preview or a page."""
    return {"image": image, "etag": hashlib.sha256(image).hexdigest()[:32]}


def tenant_turns() -> Turns:
    """A job that an application sent with no group takes the turn of its document's tenant."""
    return Turns(QUERIES["tenant_of_job"])


async def lock(connection: Connection, id: str, claim: Claim) -> LockedDocument | None:
    parameters = {"id": id, "job_id": claim.id, "job_created_at": claim.created_at}
    row = await (await connection.execute(QUERIES["lock"], parameters)).fetchone()
    return LockedDocument(**row) if row else None


async def begin(connection: Connection, document: LockedDocument, claim: Claim) -> None:
    if document.job_id not in (None, claim.id):
        await connection.execute(QUERIES["cancel_job"], {"job_id": document.job_id})
    await connection.execute(QUERIES["begin"], {"id": document.id, "job_id": claim.id})


async def publish(
    connection: Connection, id: str, thumbnail: Thumbnail, preview_sizes: Sequence[int]
) -> None:
    """`preview_sizes` are the sizes that were asked for, which may be more than were made."""
    asked = {"renderer_version": RENDERER_VERSION, "preview_sizes": list(preview_sizes)}
    columns = vars(thumbnail) | image_columns(thumbnail.webp)
    await connection.execute(QUERIES["publish"], columns | asked | {"id": id})
    for preview in thumbnail.previews:
        await connection.execute(
            QUERIES["add_preview"], vars(preview) | image_columns(preview.webp) | {"id": id}
        )


async def note_return(
    connection: Connection, id: str, job_id: UUID, failure: Mapping[str, object]
) -> None:
    parameters = {name: failure.get(name) for name in ("code", "message", "cause")}
    parameters |= {"id": id, "job_id": job_id}
    await connection.execute(QUERIES["note_return"], parameters)


async def mark_failed(
    connection: Connection, id: str, job_id: UUID, failure: Mapping[str, object]
) -> bool:
    parameters = {**failure, "id": id, "job_id": job_id}
    return bool((await connection.execute(QUERIES["mark_failed"], parameters)).rowcount)


async def mark_lost(connection: Connection, queue_schema: str) -> list[str]:
    query = sql.SQL(QUERIES["mark_lost"]).format(
        schema=sql.Identifier(queue_schema), share=sql.SQL(THIS_MINUTES_SHARE)
    )
    return [row["id"] for row in await fetch_all(connection, query)]
