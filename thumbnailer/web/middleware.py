"""What every response goes through: errors, safe headers, cross-origin rules and counting."""

import re
from collections.abc import Collection
from functools import cache

import psycopg
import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware

from .. import metrics, tracing
from ..database import describe
from ..errors import ErrorCode, ThumbnailerError, Unavailable
from .connections import Connections
from .images import EDITION, FORMAT, INCOMPLETE, PAGES
from .openapi import PRECONDITIONS
from .responses import HttpError, invalid, problem_response

REQUEST_ID = "X-Request-Id"
USABLE_REQUEST_ID = re.compile(r"[ -~]{1,200}")
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": ", ".join(
        ["Authorization", "Content-Type", *PRECONDITIONS, REQUEST_ID, "traceparent", "tracestate"]
    ),
    "Access-Control-Max-Age": "600",
}
EXPOSED_HEADERS = ", ".join(
    ["ETag", "Retry-After", "WWW-Authenticate", REQUEST_ID, FORMAT, PAGES, INCOMPLETE, EDITION]
)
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
            # Most requests are revalidations that nobody follows, and those pay for no tracing.
            headers = request.headers
            is_followed = (
                request.method not in ("GET", "HEAD")
                or REQUEST_ID in headers
                or "traceparent" in headers
            )
            response = await (_followed if is_followed else _handled)(request, handler, route)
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


async def _followed(request: web.Request, handler: Handler, route: str) -> web.StreamResponse:
    """Handle a request in a span, and with the caller's id for it in every line of the log."""
    request_id = request.headers.get(REQUEST_ID, "")
    identity = {"request_id": request_id} if USABLE_REQUEST_ID.fullmatch(request_id) else {}
    traceparent = request.headers.get("traceparent")
    with (
        structlog.contextvars.bound_contextvars(**identity),
        tracing.span(f"{request.method} {route}", "SERVER", traceparent=traceparent) as attributes,
    ):
        response = await _handled(request, handler, route)
        attributes |= {
            "http.request.method": request.method,
            "http.route": route,
            "http.response.status_code": response.status,
        }
        if response.status >= 500:
            attributes["error.type"] = str(response.status)
        if identity:
            response.headers[REQUEST_ID] = request_id
            log.info("request answered", method=request.method, route=route, status=response.status)
    return response


async def _handled(request: web.Request, handler: Handler, route: str) -> web.StreamResponse:
    try:
        return await handler(request)
    except Exception as error:
        return _response_for(error, route)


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
