"""What every response goes through: errors, safe headers, cross-origin rules and counting."""

from collections.abc import Collection
from functools import cache

import psycopg
import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware

from .. import metrics
from ..database import describe
from ..errors import ErrorCode, ThumbnailerError, Unavailable
from .connections import Connections
from .openapi import PRECONDITIONS
from .responses import HttpError, invalid, problem_response

PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": ", ".join(["Authorization", "Content-Type", *PRECONDITIONS]),
    "Access-Control-Max-Age": "600",
}
EXPOSED_HEADERS = "ETag, Retry-After, WWW-Authenticate"
STATUS_BY_CODE = {"unauthorized": 401, ErrorCode.TOO_LARGE: 413, ErrorCode.UNAVAILABLE: 503}

log = structlog.get_logger()


def common(connections: Connections, cors_origins: Collection[str]) -> Middleware:
    counter_for = cache(metrics.HTTP_RESPONSES.labels)

    @web.middleware
    async def respond(request: web.Request, handler: Handler) -> web.StreamResponse:
        # We log and count the route's pattern, and never the URL, which may hold a token.
        resource = request.match_info.route.resource
        route = resource.canonical if resource else "unknown"
        origin = request.headers.get("Origin") if cors_origins else None
        if origin in cors_origins and request.method == "OPTIONS":
            response: web.StreamResponse = web.Response(status=204, headers=PREFLIGHT)
        else:
            connections.set_busy(request.transport, True)
            try:
                response = await handler(request)
            except Exception as error:
                response = _response_for(error, route)
            connections.set_busy(request.transport, False)
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers["X-Content-Type-Options"] = "nosniff"
        if cors_origins:
            response.headers["Vary"] = "Origin"
        if origin and origin in cors_origins:
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = EXPOSED_HEADERS
        counter_for(route, response.status).inc()
        return response

    return respond


def _response_for(raised: Exception, route: str) -> web.Response:
    error = _as_ours(raised)
    status = error.status if isinstance(error, HttpError) else STATUS_BY_CODE.get(error.code, 500)
    fields = {"route": route, "code": error.code, "message": error.message, "cause": error.cause}
    if status == 500:
        log.error("request failed", **fields, exc_info=raised)
    elif status == 503:
        log.warning("request failed", **fields)
    elif error.cause:
        log.info("request refused", **fields)
    response = problem_response(error, status)
    if isinstance(raised, web.HTTPException) and "Allow" in raised.headers:
        response.headers["Allow"] = raised.headers["Allow"]
    return response


def _as_ours(error: Exception) -> ThumbnailerError:
    if isinstance(error, ThumbnailerError):
        return error
    if isinstance(error, web.HTTPException):
        code = "too_large" if error.status == 413 else error.reason.lower().replace(" ", "_")
        return HttpError(error.status, code, f"{error.reason}.")
    if isinstance(error, ConnectionError | HttpProcessingError | web.RequestPayloadError):
        return invalid("body", "was cut short or badly encoded")
    if isinstance(error, psycopg.OperationalError | psycopg.InternalError):
        return Unavailable("The database is not available.", cause=describe(error))
    return HttpError(500, "internal", "Something went wrong on our side.")
