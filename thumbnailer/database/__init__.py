"""Connections to PostgreSQL, and the private server that we run when given none."""

from .listener import listen
from .pool import Connection, Pool, Row, connect
from .queries import load_queries

__all__ = ["Connection", "Pool", "Row", "connect", "listen", "load_queries"]
