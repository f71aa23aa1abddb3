"""Connections to PostgreSQL. These are mechanisms: how a pool is tuned is up to its owner."""

from .connection import Connection, Row, connect, fetch_all, listen
from .pool import Pool, with_retries
from .queries import load_queries

__all__ = [
    "Connection",
    "Pool",
    "Row",
    "connect",
    "fetch_all",
    "listen",
    "load_queries",
    "with_retries",
]
