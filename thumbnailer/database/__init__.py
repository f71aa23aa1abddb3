"""The service's way to PostgreSQL. Only code that handles jobs imports the queue library itself.

The plain mechanisms are shared with that library, so that they are written once.
"""

from pgboss_consumer import describe
from pgboss_consumer.database import (
    Connection,
    Pool,
    Row,
    connect,
    fetch_all,
    listen,
    load_queries,
    with_retries,
)
from pgboss_consumer.database.pool import HOLD_TIMEOUT

from .pool import DocumentPool

__all__ = [
    "HOLD_TIMEOUT",
    "Connection",
    "DocumentPool",
    "Pool",
    "Row",
    "connect",
    "describe",
    "fetch_all",
    "listen",
    "load_queries",
    "with_retries",
]
