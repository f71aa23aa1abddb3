"""A pg-boss consumer for asyncio and psycopg. Knows nothing of thumbnails."""

from .attempt import Subscription
from .claim import Claim, ClaimLost, JobDeferred, JobFailed, persist
from .consumer import Consumer
from .jobs import Jobs, job_pool
from .lane import Timing
from .schema import Queue, Schema, install, open_schema

__all__ = [
    "Claim",
    "ClaimLost",
    "Consumer",
    "JobDeferred",
    "JobFailed",
    "Jobs",
    "Queue",
    "Schema",
    "Subscription",
    "Timing",
    "install",
    "job_pool",
    "open_schema",
    "persist",
]
