"""Connections to PostgreSQL. A handler's own queries may use these too."""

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
