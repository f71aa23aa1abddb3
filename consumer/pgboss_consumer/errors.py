"""Errors that are not about a job, and how to name any error in a log."""

import os

import psycopg


class SchemaError(Exception):
    """pg-boss's schema or a queue cannot be used as it is. The message says why."""


def describe(error: BaseException) -> str:
    """Return an exception's type and code. Its message could quote a row, a payload or a token."""
    kind = type(error).__name__
    if isinstance(error, psycopg.Error) and error.sqlstate:
        return f"{kind} ({error.sqlstate})"
    # This message is from the client library, and is only about the connection.
    if isinstance(error, psycopg.OperationalError):
        return f"{kind} ({' '.join(str(error).split())})"
    if isinstance(error, OSError) and type(error).__module__ == "builtins" and error.errno:
        return f"{kind} ({os.strerror(error.errno)})"
    return kind
