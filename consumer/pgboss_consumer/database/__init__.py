"""Connections to PostgreSQL. A handler's own queries may use these too."""

from .listener import listen
from .pool import Connection, Pool, Row, connect
from .queries import load_queries

__all__ = ["Connection", "Pool", "Row", "connect", "listen", "load_queries"]
