"""JSON answers, and errors as problem documents."""

from collections.abc import Mapping
from http import HTTPStatus

from aiohttp import web
from pydantic_core import to_json

from ..errors import ThumbnailerError
from .models import JsonObject, Model, Problem

PROBLEM_TYPE = "application/problem+json"
# RFC 6750 says to name no error in the challenge if the request had no token.
CHALLENGE = 'Bearer realm="thumbnailer"'


class HttpError(ThumbnailerError):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        field: str | None = None,
        challenge: str | None = None,
    ) -> None:
        super().__init__(code, message)
        self.status = status
        self.field = field
        self.challenge = challenge


def not_found() -> HttpError:
    """A missing document and a hidden one get exactly the same answer."""
    return HttpError(404, "not_found", "There is no such document, or you may not view it.")


def too_many_requests(reason: str) -> HttpError:
    return HttpError(429, "too_many_requests", f"{reason} Try again in a moment.")


def no_token(how_to_send: str) -> HttpError:
    return HttpError(401, "unauthorized", how_to_send, challenge=CHALLENGE)


def lacks_scope(scope: str) -> HttpError:
    message = f"This needs a token with the scope `{scope}`."
    challenge = f'{CHALLENGE}, error="insufficient_scope", scope="{scope}"'
    return HttpError(403, "insufficient_scope", message, challenge=challenge)


def invalid(field: str, requirement: str, status: int = 400) -> HttpError:
    return HttpError(status, "invalid", f"`{field}` {requirement}.", field=field)


def json_response(
    body: Model | JsonObject, status: int = 200, headers: Mapping[str, str] | None = None
) -> web.Response:
    return web.json_response(body=to_json(body), status=status, headers=headers)


def problem_response(error: ThumbnailerError, status: int) -> web.Response:
    problem = Problem(
        status=status,
        title=HTTPStatus(status).phrase,
        code=error.code,
        detail=error.message,
        field=error.field if isinstance(error, HttpError) else None,
    )
    headers = {"Content-Type": PROBLEM_TYPE}
    if isinstance(error, HttpError) and error.challenge:
        headers["WWW-Authenticate"] = error.challenge
    elif status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = (
            f'{CHALLENGE}, error="invalid_token", error_description="{error.message}"'
        )
    elif status == HTTPStatus.SERVICE_UNAVAILABLE:
        headers["Retry-After"] = "5"
    elif status == HTTPStatus.TOO_MANY_REQUESTS:
        headers["Retry-After"] = "1"
    body = problem.model_dump_json(exclude_none=True).encode()
    return web.Response(status=status, body=body, headers=headers)
