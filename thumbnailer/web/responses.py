"""JSON answers, and errors as problem documents."""

from collections.abc import Mapping
from http import HTTPStatus

from aiohttp import web

from ..errors import ThumbnailerError
from .models import Model, Problem

PROBLEM_TYPE = "application/problem+json"


class HttpError(ThumbnailerError):
    def __init__(self, status: int, code: str, message: str, *, field: str | None = None) -> None:
        super().__init__(code, message)
        self.status = status
        self.field = field


def not_found() -> HttpError:
    """The one answer for a document that is missing and for one that is hidden."""
    return HttpError(404, "not_found", "There is no such document, or you may not view it.")


def invalid(field: str, requirement: str, status: int = 400) -> HttpError:
    return HttpError(status, "invalid", f"`{field}` {requirement}.", field=field)


def json_response(
    body: Model, status: int = 200, headers: Mapping[str, str] | None = None
) -> web.Response:
    return web.json_response(text=body.model_dump_json(), status=status, headers=headers)


def problem_response(error: ThumbnailerError, status: int) -> web.Response:
    problem = Problem(
        status=status,
        title=HTTPStatus(status).phrase,
        code=error.code,
        detail=error.message,
        field=error.field if isinstance(error, HttpError) else None,
    )
    headers = {"Content-Type": PROBLEM_TYPE}
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    elif status == HTTPStatus.SERVICE_UNAVAILABLE:
        headers["Retry-After"] = "5"
    body = problem.model_dump_json(exclude_none=True).encode()
    return web.Response(status=status, body=body, headers=headers)
