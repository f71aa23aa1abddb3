"""Finds out whether the permission service or the store works, by asking about real documents.

A made-up question proves little: an application can answer it without touching its database.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import psycopg

from ..access import PROBE_NAME, Access
from ..database import DocumentPool, Row
from ..errors import Unavailable
from .stores import Store
from .vanished import FEW_DOCUMENTS

# The newest documents, the oldest ones, and some from a random place in between.
SAMPLE = """
WITH candidates AS NOT MATERIALIZED (
  SELECT id, owner, source_key, position FROM thumbnailer.documents WHERE {condition})
SELECT *, EXISTS (SELECT FROM thumbnailer.thumbnails WHERE document_id = id) AS has_thumbnail
FROM (
  (SELECT * FROM candidates ORDER BY position DESC LIMIT 2)
  UNION (SELECT * FROM candidates ORDER BY position LIMIT %(count)s)
  UNION (SELECT * FROM candidates
    WHERE position >= (SELECT (random() * max(position))::bigint FROM candidates)
    ORDER BY position LIMIT %(count)s)) sample
ORDER BY has_thumbnail DESC, position DESC
"""
IN_STORE = "source_key IS NOT NULL"
# Usually the first question settles the matter within this time, and no other is asked.
HEAD_START = 0.5

Probe = Callable[[], Awaitable[bool]]


async def probe_access(pool: DocumentPool, access: Access) -> None:
    """Raise unless it answers about at least one document, whether with yes or no."""

    async def is_answered(document: Row) -> bool:
        await access.viewable(document["owner"] or PROBE_NAME, [document["id"]], "thumbnail")
        return True

    documents: list[Row] = []
    with suppress(psycopg.Error):  # The database has a check of its own.
        documents = await pool.fetch(SAMPLE.format(condition="true"), {"count": 2})
    if not documents:
        await access.check()
    elif len(documents) == 1:
        # One failure may be that document's own, so give the service another chance.
        documents.append({"owner": PROBE_NAME, "id": PROBE_NAME})
    await _is_any_true([partial(is_answered, document) for document in documents])


async def check_store(pool: DocumentPool, store: Store | None) -> None:
    """Raise unless the store answers. It may be empty only while no document is in it."""
    if store:
        any_in_store = f"SELECT FROM thumbnailer.documents WHERE {IN_STORE} LIMIT 1"
        await store.check(may_be_empty=not await pool.fetch(any_in_store))


async def probe_store(pool: DocumentPool, store: Store | None) -> None:
    """Raise if the store fails for every file, or lacks all the files that it once had."""
    await check_store(pool, store)
    if not store:
        return
    documents = await pool.fetch(SAMPLE.format(condition=IN_STORE), {"count": 2 * FEW_DOCUMENTS})
    keys = list(dict.fromkeys(document["source_key"] for document in documents))
    if len(keys) < 2:
        return  # One failure may be that file's own.
    has_any = await _is_any_true([partial(store.has_file, key) for key in keys])
    drawn_keys = {document["source_key"] for document in documents if document["has_thumbnail"]}
    if len(drawn_keys) > FEW_DOCUMENTS and not has_any:
        raise Unavailable(
            f"The store has none of the {len(keys)} files that we looked for. Is it the right one, "
            "and is all of it mounted? If they are really gone, run `thumbnailer import --force`."
        )


async def _is_any_true(questions: Sequence[Probe]) -> bool:
    """If none of the questions is answered at all, raise the error of one."""
    if not questions:
        return False
    tasks = [first := asyncio.ensure_future(questions[0]())]
    try:
        await asyncio.wait(tasks, timeout=HEAD_START)
        if not first.done() or first.exception() or not first.result():
            tasks += [asyncio.ensure_future(question()) for question in questions[1:]]
        errors = []
        for answer in asyncio.as_completed(tasks):
            try:
                if await answer:
                    return True
            except Unavailable as error:
                errors.append(error)
        if len(errors) == len(tasks):
            raise errors[0]
        return False
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
