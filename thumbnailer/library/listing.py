"""Finds the documents that a listing should look at next, using whichever index gets furthest."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from psycopg import sql

from ..database import DocumentPool, Row, load_queries

QUERIES = load_queries(Path(__file__).with_name("listing.sql"))
State = Literal["pending", "queued", "processing", "ready", "failed"]
STATES = get_args(State)
BATCH = 200
# We first read this many of the next names. If a word is in COMMON of them, reading on finds more
# matches sooner than its index would.
COMMON, NAMES_TO_READ = 20, 2000


@dataclass(frozen=True)
class Filter:
    states: Collection[str] = STATES
    text: str = ""
    """Words that the name must contain."""
    name: str = ""
    """The whole name, exactly."""

    def admits(self, document: Row) -> bool:
        return document["state"] in self.states and self.name in ("", document["name"])


class Batch(NamedTuple):
    ids: list[str]
    """They are newest first. Some may turn out to be hidden, or in another state."""
    reached: int
    """The position to go on from, or 0 at the end."""


class Listing:
    def __init__(self, pool: DocumentPool, is_granted: str | None) -> None:
        """`is_granted` is the SQL that checks our grants, or None if they are not used."""
        self._pool = pool
        self._is_granted = is_granted

    async def next(self, subject: str, wanted: Filter, before: int) -> Batch:
        parameters = {"subject": subject, "before": before, "limit": BATCH}
        queries = self._newest(wanted.states)
        words, start = await self._folded(wanted)
        if words:
            patterns = [f"{_escaped(start)}%", *(f"%{_escaped(word)}%" for word in words)]
            more = {"states": list(wanted.states), "patterns": patterns}
            return await self._named(words, queries, parameters | more)
        batches = [_batch(await self._pool.fetch(query, parameters)) for query in queries]
        return min(batches, key=lambda batch: batch.reached)

    def _newest(self, states: Collection[str]) -> list[str]:
        """Return queries for the subject's next documents, and for the next documents in these
        states.
        """
        queries = [QUERIES["newest_granted"]] if self._is_granted else []
        # Nearly all documents are ready, so the index on the state leaves them out.
        if "ready" in states:
            return queries or [QUERIES["newest"].format(in_state="true")]
        conditions = [
            sql.SQL("state = {}").format(state).as_string() for state in sorted(set(states))
        ]
        several = " UNION ALL ".join(
            f"({QUERIES['newest'].format(in_state=condition)})" for condition in conditions
        )
        return [*queries, QUERIES["newest_of_several"].format(several=several)]

    async def _folded(self, wanted: Filter) -> tuple[list[str], str]:
        """The words that the indexed name must hold, and what it must start with."""
        if not (wanted.text or wanted.name):
            return [], ""
        asked = {"text": f"{wanted.text} {wanted.name}", "name": wanted.name}
        [row] = await self._pool.fetch(QUERIES["folded"], asked)
        return row["words"].split(), row["start"]

    async def _named(self, words: list[str], queries: list[str], parameters: Row) -> Batch:
        batches = [await self._named_among(query, parameters) for query in queries]
        furthest = min(batches, key=lambda batch: batch.reached)
        if not furthest.reached or len(furthest.ids) >= COMMON:
            return furthest
        query = QUERIES["named"].format(visible=self._is_granted or "true")
        return _batch(await self._pool.fetch(query, parameters | {"trigrams": _trigrams(words)}))

    async def _named_among(self, newest: str, parameters: Row) -> Batch:
        query = QUERIES["named_among"].format(newest=newest)
        rows = await self._pool.fetch(query, parameters | {"limit": NAMES_TO_READ})
        if rows and not rows[-1]["id"] and len(rows) <= BATCH:
            return Batch([row["id"] for row in rows[:-1]], rows[-1]["position"])
        return _batch(rows[:BATCH])


def _batch(rows: list[Row]) -> Batch:
    return Batch([row["id"] for row in rows], rows[-1]["position"] if len(rows) == BATCH else 0)


def _escaped(text: str) -> str:
    return re.sub(r"[\\%_]", r"\\\g<0>", text)


def _trigrams(words: list[str]) -> str:
    """A `tsquery` for names that may have all these words."""
    whole = {word[start : start + 3] for word in words for start in range(len(word) - 2)}
    # A prefix search reads every trigram that begins with it, so we use it only if no word has
    # three letters.
    return " & ".join(
        map(_quoted, sorted(whole)) if whole else (f"{_quoted(word)}:*" for word in words)
    )


def _quoted(lexeme: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", lexeme) + "'"
