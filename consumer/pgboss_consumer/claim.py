"""One attempt at a job, and the ways that a handler can end it."""

import time
from dataclasses import dataclass
from typing import Any
from uuid import UUID

Json = dict[str, Any]


@dataclass
class Claim:
    queue: str
    id: UUID
    attempt: int
    retries_left: int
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
    """Put the job back for later, without using up a retry. `output` tells of a failure."""

    def __init__(self, delay: float, output: Json | None = None) -> None:
        self.delay = delay
        self.output = output or {}
