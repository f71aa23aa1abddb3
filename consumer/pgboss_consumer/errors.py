"""Errors that are not a job's, and how any error is named in a log."""

import os

import psycopg


class SchemaError(Exception):
    """pg-boss's schema or a queue cannot be used as it is. The message says why."""


def describe(error: BaseException) -> str:
    """An exception's type and code. Most messages could quote a row, a payload or a token."""
    kind = type(error).__name__
    if isinstance(error, psycopg.Error) and error.sqlstate:
        return f"{kind} ({error.sqlstate})"
    if isinstance(error, psycopg.OperationalError):  # the client's own words, on the connection
        return f"{kind} ({' '.join(str(error).split())})"
    if isinstance(error, OSError) and type(error).__module__ == "builtins" and error.errno:
        return f"{kind} ({os.strerror(error.errno)})"
    return kind
