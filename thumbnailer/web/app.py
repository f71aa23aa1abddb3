"""Builds the web applications, by giving each route its handler."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping

from aiohttp import web
from aiohttp.typedefs import Handler

from ..access.tokens import Tokens
from ..database import listen
from ..library import page_cache
from ..library.catalogue import Catalogue
from ..library.changes import Changes
from ..services import Services
from . import gallery, middleware, openapi
from .connections import Connections
from .manage_routes import ManageRoutes
from .monitoring import Monitoring
from .page_routes import PageRoutes
from .picture_routes import PictureRoutes
from .read_routes import ReadRoutes
from .uploads import defer_100_continue
from .waiting import Waiters


def monitoring_app(monitoring: Monitoring, connections: Connections) -> web.Application:
    app = web.Application(middlewares=[middleware.common(connections, ())])
    _add_monitoring(app, monitoring)
    return app


def api_app(
    services: Services, tokens: Tokens, monitoring: Monitoring | None, connections: Connections
) -> web.Application:
    """If `monitoring` is None, the health checks and metrics are left to a port of their own."""
    settings = services.settings
    catalogue = Catalogue(services.pool, services.access, uses_grants=settings.access == "grants")
    waiters = Waiters()
    pictures = PictureRoutes(catalogue, tokens, waiters)
    pages = PageRoutes(services.pool, catalogue, tokens, waiters, settings)
    read = ReadRoutes(catalogue, tokens, waiters, settings.public_url or "")
    manage = ManageRoutes(Changes(services.pool), tokens, settings)
    description = json.dumps(openapi.description())

    async def describe_api(_: web.Request) -> web.Response:
        return web.json_response(text=description)

    async def in_background(_: web.Application) -> AsyncIterator[None]:
        channels = await catalogue.channels()
        tasks = [
            asyncio.create_task(listen(services.pool.url, channels, waiters.on_notice)),
            asyncio.create_task(page_cache.shrink_to(services.pool, settings.page_cache_limit)),
        ]
        yield
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def answer_waiters(_: web.Application) -> None:
        waiters.close()

    origins = frozenset(settings.cors_origins)
    app = web.Application(middlewares=[middleware.common(connections, origins)])
    if monitoring:
        _add_monitoring(app, monitoring)
    app.cleanup_ctx.append(in_background)
    app.on_shutdown.append(answer_waiters)
    _add_routes(
        app,
        {
            "followLink": pictures.by_link,
            "getThumbnail": pictures.by_id,
            "getPages": pages.count,
            "getPage": pages.by_id,
            "followPageLink": pages.by_link,
            "getDocument": read.document,
            "putDocument": manage.put,
            "updateDocument": manage.update,
            "deleteDocument": manage.delete,
            "retryDocument": manage.retry,
            "grantView": manage.set_grant,
            "revokeView": manage.set_grant,
            "lookUpDocuments": read.lookup,
            "listDocuments": read.listing,
            "getDescription": describe_api,
            "getGallery": gallery.handler_for("index.html", settings.public_url),
        },
    )
    for name in gallery.ASSETS:
        app.router.add_get(f"/static/{name}", gallery.handler_for(name, settings.public_url))
    return app


def _add_monitoring(app: web.Application, monitoring: Monitoring) -> None:
    _add_routes(
        app,
        {
            "getHealth": monitoring.health,
            "getReadiness": monitoring.readiness,
            "getMetrics": monitoring.metrics,
        },
    )


def _add_routes(app: web.Application, handlers: Mapping[str, Handler]) -> None:
    for name, handler in handlers.items():
        operation = openapi.OPERATIONS[name]
        # The default pattern would refuse an id that contains braces.
        path = operation.path.replace("}", ":[^/]+}")
        options = {"expect_handler": defer_100_continue} if name == "putDocument" else {}
        app.add_routes([web.route(operation.method, path, handler, **options)])
