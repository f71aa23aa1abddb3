"""A pg-boss consumer for asyncio and psycopg."""

from .attempt import Subscription
from .claim import Claim, ClaimLost, JobDeferred, JobFailed, with_retries
from .consumer import Consumer
from .errors import SchemaError, describe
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
    "SchemaError",
    "Subscription",
    "Timing",
    "describe",
    "install",
    "job_pool",
    "open_schema",
    "with_retries",
]
