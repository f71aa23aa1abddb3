"""Errors that are not a job's, and how any error is named in a log."""


class SchemaError(Exception):
    """pg-boss's schema or a queue cannot be used as it is. The message says why."""


def describe(error: BaseException) -> str:
    """An exception's type and SQLSTATE. Its message could quote a row, a payload or a token."""
    sqlstate = getattr(error, "sqlstate", None)
    return type(error).__name__ + (f" ({sqlstate})" if sqlstate else "")
