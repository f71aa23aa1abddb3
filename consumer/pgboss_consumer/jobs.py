"""Operations on pg-boss's job table. A claimed job is changed only while the claim still holds."""

import json
import time
from functools import cache, partial

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from .claim import Claim, ClaimLost, Json
from .claim_index import END_SIZE, has_claim_index
from .database import Connection, Pool, Row, fetch_all
from .database.connection import PING_TIMEOUT
from .database.pool import PooledConnection
from .schema import Schema
from .statements import QUERIES, compose
from .turns import Turns

LINE_UP_BATCH = 2000
PRUNE_BATCH = 5000
SCAN_TIMEOUT = 60
# Later schemas have more indexes that begin with the queue's name. On a small table the planner
# finds them as good as the primary key, and a plan cached then would later read the whole queue to
# find one job.
LAST_VERSION_TO_CACHE_PLANS = 43
# pg-boss's name for each sweep, its condition, and the output that pg-boss would leave.
SWEEPS = {
    "failJobsByTimeout": ("expired", {"value": {"message": "job timed out"}}),
    "failJobsByHeartbeat": ("silent", {"value": {"message": "job heartbeat timeout"}}),
}


def job_pool(url: str, size: int) -> Pool:
    """Connections for the consumer alone, so that no other work can delay a heartbeat."""
    # Planning a claim costs more than running it, so its plan is cached. With no sorting and no
    # scanning allowed, only one plan is possible, whatever the statistics said at the time.
    one_plan = dict.fromkeys(["enable_seqscan", "enable_sort", "enable_incremental_sort"], "off")
    return Pool(
        url,
        size,
        max_transactions=max(1, size // 2),  # The other connections stay free for heartbeats.
        settings=one_plan | {"plan_cache_mode": "force_generic_plan", "jit": "off"},
        settings_for_long_work=dict.fromkeys(one_plan, "on")
        | {"plan_cache_mode": "force_custom_plan"},
    )


class Jobs:
    def __init__(self, pool: Pool, schema: Schema) -> None:
        self.pool = pool
        self.schema = schema
        self._indexed_queues = set(schema.indexed_queues)
        fragments = {
            "schema": f'"{schema.name}"',
            "which": f"{QUERIES['held']} FOR UPDATE",
            "end_size": str(END_SIZE),
            "source_output": "output",
            "origin_columns": "output",
            "origin_values": "output",
            "sent_traceparent": "NULL",
        }
        if "source_output" in schema.job_columns:
            fragments |= {
                "source_output": "coalesce(source_output, output)",
                "origin_columns": "source_output, source_root_id",
                "origin_values": "output, coalesce(source_root_id, failed.id)",
            }
        if "trace_context" in schema.job_columns:
            fragments["sent_traceparent"] = "trace_context ->> 'traceparent'"
        self._sql = cache(partial(compose, **fragments))

    async def claim(
        self, queue: str, condition: str = "true", turns: Turns | None = None
    ) -> Claim | None:
        """Take the next job whose `data` meets the SQL `condition`. Write `%` there as `%%`."""
        while True:
            start = time.monotonic()
            try:
                row = await self._next_job("claim", queue, condition, turns)
            except psycopg.errors.UniqueViolation:
                continue  # Another worker took a job with the same key at the same moment.
            claim = row and _claim_in(row, queue, start)
            if claim and turns:
                turns.note_claim(claim)
            return claim or None

    async def next_group(self, queue: str, condition: str, turns: Turns) -> str | None:
        """Return the group of the job that `claim` would take now."""
        row = await self._next_job("next_group", queue, condition, turns)
        return row["group_id"] if row else None

    async def check_index(self, queue: str) -> None:
        """Notice an index that has been built or dropped since we started."""
        async with self.pool.connection() as connection:
            if await has_claim_index(connection, self.schema.name, queue):
                self._indexed_queues.add(queue)
            else:
                self._indexed_queues.discard(queue)

    async def heartbeat(self, claim: Claim) -> None:
        async with self.pool.connection() as connection:
            await self._fenced(connection, "heartbeat", claim)

    async def verify(self, connection: Connection, claim: Claim) -> None:
        """Lock the job for the rest of the caller's transaction, or raise `ClaimLost`."""
        await self._fenced(connection, "verify", claim)

    async def complete(
        self, connection: Connection, claim: Claim, output: Json | None = None
    ) -> None:
        """Complete the job, in the caller's transaction if there is one, or raise `ClaimLost`."""
        await self._fenced(connection, "complete", claim, output=output and Jsonb(output))
        claim.is_settling = True

    async def fail(
        self, connection: Connection, claim: Claim, output: Json, *, is_permanent: bool
    ) -> None:
        await self._fenced(
            connection, "fail", claim, output=Jsonb(output), is_permanent=is_permanent
        )

    async def release(
        self, connection: Connection, claim: Claim, delay: float, output: Json | None = None
    ) -> None:
        stored = Jsonb(output) if output else None
        await self._fenced(connection, "release", claim, delay=delay, output=stored)

    async def free_key(self, claim: Claim) -> None:
        """Let other jobs with this one's singleton key run beside it, now and on its retries."""
        async with self.pool.connection() as connection:
            await self._fenced(connection, "free_key", claim)

    async def sweep(self, queue: str) -> list[Row]:
        """Fail the jobs that are past their deadline or silent, and return their ids."""
        swept = []
        for task, (condition, output) in SWEEPS.items():
            async with self.pool.transaction(SCAN_TIMEOUT) as connection:
                if await self._lock_task(connection, queue, task):
                    parameters = {"queue": queue, "channel": self.schema.channel}
                    failure = {"output": Jsonb(output), "is_permanent": False}
                    query = self._sql("fail", which=f"{QUERIES[condition]} FOR UPDATE SKIP LOCKED")
                    swept += await fetch_all(connection, query, parameters | failure)
        return swept

    async def prune(self, queue: str) -> None:
        while True:
            async with self.pool.transaction(SCAN_TIMEOUT) as connection:
                if not await self._lock_task(connection, queue, "deletion"):
                    return
                batch = {"queue": queue, "limit": PRUNE_BATCH}
                if (await connection.execute(self._sql("prune"), batch)).rowcount < PRUNE_BATCH:
                    return

    async def schedule(self, queue: str) -> None:
        """Queue this minute's job, unless some worker already has."""
        async with self.pool.connection() as connection:
            await connection.execute(self._sql("schedule"), {"queue": queue})

    async def depth(
        self, queue: str, part: str, among: str = "true", parameters: Row | None = None
    ) -> dict[str, Row]:
        """Count the unfinished jobs for each value of `part`. That and `among` are SQL on a job."""
        query = self._sql("depth", part=part, among=among)
        async with self.pool.transaction(SCAN_TIMEOUT) as connection:
            rows = await fetch_all(connection, query, {"queue": queue, **(parameters or {})})
        return {row.pop("part"): row for row in rows}

    async def bloat(self, queue: str) -> Row:
        """The size of the table that holds this queue, and its live and dead rows."""
        parameters = {"schema": self.schema.name, "queue": queue}
        return next(iter(await self.pool.fetch(self._sql("bloat"), parameters)), {})

    async def running_queues(self) -> set[str]:
        rows = await self.pool.fetch(self._sql("running_queues"), timeout=PING_TIMEOUT)
        return {row["name"] for row in rows}

    async def _next_job(
        self, statement: str, queue: str, condition: str, turns: Turns | None
    ) -> Row | None:
        if not turns:
            order, group = "in_order", "group_id"
        elif queue in self._indexed_queues:
            order, group = "in_turns", "group_id"
            if turns.should_line_up(queue):
                await self._line_up(queue, turns)
        else:
            order, group = "in_turns_without_index", turns.group
        # The name must be a literal, or the planner could not use the queue's partial index.
        name = _quoted(queue)
        due = self._sql(order, queue=name, group=group)
        query = self._sql(statement, queue=name, group=group, due=due, condition=condition)
        rows = await self.pool.fetch(query, turns.order(queue) if turns else {})
        if turns and not rows:
            turns.expect_newcomers(queue)
        return next(iter(rows), None)

    async def _line_up(self, queue: str, turns: Turns) -> None:
        query = self._sql("line_up", queue=_quoted(queue), group=turns.group)
        parameters = {"limit": LINE_UP_BATCH, "channel": self.schema.channel}
        [lined_up] = await self.pool.fetch(query, parameters)
        if lined_up["count"] == LINE_UP_BATCH:
            turns.expect_newcomers(queue)

    async def _fenced(
        self, connection: Connection, name: str, claim: Claim, **more: object
    ) -> None:
        held = {"queue": claim.queue, "id": claim.id, "attempt": claim.attempt}
        held["started_on"] = claim.started_on
        parameters = held | more | {"channel": self.schema.channel}
        prepare = self.schema.version <= LAST_VERSION_TO_CACHE_PLANS
        runner = (
            connection.writing_cursor if isinstance(connection, PooledConnection) else connection
        )
        if not (await runner.execute(self._sql(name), parameters, prepare=prepare)).rowcount:
            raise ClaimLost

    async def _lock_task(self, connection: Connection, queue: str, task: str) -> bool:
        parameters = {"schema": self.schema.name, "queue": queue, "task": task}
        row = await (await connection.execute(self._sql("lock_task"), parameters)).fetchone()
        return bool(row and row["is_ours"])


@cache
def _quoted(queue: str) -> str:
    return sql.quote(queue).replace("%", "%%")


def _claim_in(row: Row, queue: str, start: float) -> Claim:
    return Claim(
        queue=queue,
        id=row["id"],
        priority=row["priority"],
        group=row["group_id"],
        traceparent=row["traceparent"],
        attempt=row["retry_count"],
        started_on=row["started_on"],
        retries_left=row["retry_limit"] - row["retry_count"],
        data=_object(row["data"]),
        last_output=_object(row["output"]),
        source_id=row["source_id"],
        source_output=_object(row["source_output"]),
        created_at=row["created_at"],
        waited=row["waited"],
        deadline=start + row["expire_seconds"],
        heartbeat_timeout=row["heartbeat_seconds"],
    )


def _object(text: str | None) -> Json:
    try:
        value = text and json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
