"""One attempt at a job, and the ways that a handler can end it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

import psycopg
import structlog

from .errors import describe

Json = dict[str, Any]
Result = TypeVar("Result")

# A lock can be held for as long as someone else likes, and our other jobs are waiting.
LOCK_ATTEMPTS = 4
MAX_PAUSE = 2

log = structlog.get_logger()


@dataclass
class Claim:
    queue: str
    id: UUID
    attempt: int
    data: Json
    """Empty unless the payload is a JSON object of a sane size. So are the outputs."""
    last_output: Json
    source_id: UUID | None
    source_output: Json
    created_at: float
    waited: float
    deadline: float
    """On the monotonic clock."""
    heartbeat_timeout: float | None
    is_settling: bool = False

    @property
    def time_left(self) -> float:
        return self.deadline - time.monotonic()


class ClaimLost(Exception):
    """The job was cancelled, expired, or belongs to a later attempt."""


class JobFailed(Exception):
    def __init__(self, output: Json, *, is_permanent: bool = False) -> None:
        self.output = output
        self.is_permanent = is_permanent


class JobDeferred(Exception):
    """Put the job back for later, without using up a retry."""

    def __init__(self, delay: float) -> None:
        self.delay = delay


async def with_retries(
    step: Callable[[], Awaitable[Result]], lock_attempts: int = LOCK_ATTEMPTS
) -> Result:
    """Repeat a transaction through deadlocks and outages, until the caller is cancelled."""
    pause = 0.05
    while True:
        try:
            return await step()
        except (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout) as error:
            lock_attempts -= isinstance(error, psycopg.errors.LockNotAvailable)
            if not lock_attempts:
                raise
            log.warning("transaction will be retried", error=describe(error))
        await asyncio.sleep(pause)
        pause = min(pause * 2, MAX_PAUSE)
