"""A pg-boss consumer for asyncio and psycopg."""

from .attempt import Subscription
from .claim import Claim, ClaimLost, JobDeferred, JobFailed
from .consumer import Consumer
from .errors import SchemaError, describe
from .jobs import Jobs, job_pool
from .schema import (
    Queue,
    Schema,
    add_claim_index,
    create_schema,
    install,
    is_installed,
    open_schema,
)
from .slot import Timing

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
    "add_claim_index",
    "create_schema",
    "describe",
    "install",
    "is_installed",
    "job_pool",
    "open_schema",
]
