"""A pg-boss consumer for asyncio and psycopg."""

from .attempt import Subscription
from .claim import Claim, ClaimLost, JobDeferred, JobFailed
from .claim_index import WITHOUT_INDEX, add_claim_index, claim_index_statements
from .consumer import Consumer
from .errors import SchemaError, describe
from .jobs import Jobs, job_pool
from .schema import (
    Queue,
    Schema,
    can_join,
    check_if_installed,
    create_schema,
    install,
    open_schema,
)
from .slot import Timing
from .turns import Turns

__all__ = [
    "WITHOUT_INDEX",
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
    "Turns",
    "add_claim_index",
    "can_join",
    "check_if_installed",
    "claim_index_statements",
    "create_schema",
    "describe",
    "install",
    "job_pool",
    "open_schema",
]
