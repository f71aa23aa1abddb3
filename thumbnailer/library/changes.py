"""The SQL functions that applications call, as the API calls them."""

import os
from typing import IO, Literal

from pgboss_consumer.database import Connection, Pool

CHUNK_BYTES = 2 * 2**20
SHORT_TIMEOUT = 5
UPLOAD_TIMEOUT = 120

# Left out, the owner and name stay as they are; a new document gets the caller and its id.
SUBMIT = """
SELECT thumbnailer.submit(
  %(id)s, coalesce(%(owner)s, owner, %(caller)s), coalesce(%(name)s, name, %(id)s),
  content => {content}, source_key => %(source_key)s, source_version => %(source_version)s
) AS changed
FROM (SELECT) once LEFT JOIN thumbnailer.documents ON id = %(id)s::text
"""
STAGE = """
CREATE TEMPORARY TABLE upload (number serial, chunk bytea) ON COMMIT DROP;
ALTER TABLE upload ALTER chunk SET STORAGE EXTERNAL
"""
STAGED = "(SELECT string_agg(chunk, '' ORDER BY number) FROM pg_temp.upload)"
STATE = "SELECT state FROM thumbnailer.documents WHERE id = %s"


class Changes:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def submit(
        self, fields: dict[str, str | None], file: IO[bytes] | None
    ) -> tuple[bool, str]:
        """Return whether anything changed, and the document's state."""
        is_large = file is not None and file.seek(0, os.SEEK_END) > CHUNK_BYTES
        async with self._pool.transaction(
            UPLOAD_TIMEOUT if is_large else SHORT_TIMEOUT
        ) as connection:
            if file:
                file.seek(0)
            if file and is_large:
                await _stage(connection, file)
            content = file.read() if file else None
            query = SUBMIT.format(content=STAGED if is_large else "%(content)s")
            [result] = await (
                await connection.execute(query, {**fields, "content": content})
            ).fetchall()
            [document] = await (await connection.execute(STATE, [fields["id"]])).fetchall()
        return result["changed"], document["state"]

    async def retry(self, id: str) -> str | None:
        """Return the document's state, or None if there is no such document."""
        async with self._pool.transaction() as connection:
            await connection.execute("SELECT thumbnailer.retry(%s)", [id])
            document = await (await connection.execute(STATE, [id])).fetchone()
        return document["state"] if document else None

    async def call(
        self, function: Literal["remove", "grant_view", "revoke_view"], *values: str
    ) -> bool:
        """Return whether the document existed."""
        query = f"SELECT thumbnailer.{function}({', '.join(['%s'] * len(values))}) AS existed"
        async with self._pool.transaction() as connection:
            [row] = await (await connection.execute(query, values)).fetchall()
        return bool(row["existed"])


async def _stage(connection: Connection, file: IO[bytes]) -> None:
    """Send a file in pieces, so that we never hold all of it."""
    await connection.execute(STAGE)
    while chunk := file.read(CHUNK_BYTES):
        await connection.execute(
            "INSERT INTO pg_temp.upload (chunk) VALUES (%s)", [chunk], prepare=False
        )
