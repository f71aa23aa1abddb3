"""What every response goes through: errors, safe headers, cross-origin rules and counting."""

from collections.abc import Collection

import psycopg
import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware

from pgboss_consumer import describe

from .. import metrics
from ..errors import Unavailable
from .problems import Problem, invalid

PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, If-None-Match",
    "Access-Control-Max-Age": "600",
}

log = structlog.get_logger()


def common(cors_origins: Collection[str]) -> Middleware:
    @web.middleware
    async def respond(request: web.Request, handler: Handler) -> web.StreamResponse:
        # The pattern, never the URL, which may hold a token.
        resource = request.match_info.route.resource
        route = resource.canonical if resource else "unknown"
        origin = request.headers.get("Origin") if cors_origins else None
        if origin in cors_origins and request.method == "OPTIONS":
            response: web.StreamResponse = web.Response(status=204, headers=PREFLIGHT)
        else:
            try:
                response = await handler(request)
            except Exception as error:
                response = _response_for(error, route)
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers["X-Content-Type-Options"] = "nosniff"
        if cors_origins:
            response.headers["Vary"] = "Origin"
        if origin and origin in cors_origins:
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = "ETag, Retry-After"
        metrics.HTTP_RESPONSES.labels(route, response.status).inc()
        return response

    return respond


def _response_for(error: Exception, route: str) -> web.Response:
    if isinstance(error, Problem):
        return error.response()
    if isinstance(error, web.HTTPException):
        code = "too_large" if error.status == 413 else error.reason.lower().replace(" ", "_")
        response = Problem(error.status, code, f"{error.reason}.").response()
        if "Allow" in error.headers:
            response.headers["Allow"] = error.headers["Allow"]
        return response
    if isinstance(error, ConnectionError | HttpProcessingError | web.RequestPayloadError):
        return invalid("body", "was cut short or badly encoded").response()
    if isinstance(error, Unavailable | psycopg.OperationalError | psycopg.InternalError):
        log.warning("request failed", route=route, error=describe(error))
        detail = str(error) if isinstance(error, Unavailable) else "The database is not available."
        return Problem(503, "unavailable", detail).response()
    log.error("request failed", route=route, exc_info=error)
    return Problem(500, "internal", "Something went wrong on our side.").response()
