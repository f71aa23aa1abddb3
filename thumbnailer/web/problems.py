"""Errors as RFC 9457 problem documents."""

import json
from http import HTTPStatus

from aiohttp import web


class Problem(Exception):
    def __init__(self, status: int, code: str, detail: str, *, field: str | None = None) -> None:
        self.status = status
        self.body = {
            "status": status,
            "title": HTTPStatus(status).phrase,
            "code": code,
            "detail": detail,
        }
        if field:
            self.body["field"] = field

    def response(self) -> web.Response:
        headers = {"Content-Type": "application/problem+json"}
        if self.status == HTTPStatus.UNAUTHORIZED:
            headers["WWW-Authenticate"] = "Bearer"
        elif self.status == HTTPStatus.SERVICE_UNAVAILABLE:
            headers["Retry-After"] = "5"
        return web.Response(
            status=self.status, body=json.dumps(self.body).encode(), headers=headers
        )


def not_found() -> Problem:
    """The one answer for a document that is missing and for one that is hidden."""
    return Problem(404, "not_found", "There is no such document, or you may not view it.")


def invalid(field: str, requirement: str) -> Problem:
    return Problem(400, "invalid", f"`{field}` {requirement}.", field=field)
