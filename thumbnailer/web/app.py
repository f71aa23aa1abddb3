"""Builds the web applications, by giving each route its handler."""

import asyncio
import json
from collections.abc import AsyncIterator, Collection, Mapping

from aiohttp import web
from aiohttp.typedefs import Handler

from ..access.tokens import Tokens
from ..database import listen
from ..library import page_cache
from ..library.catalogue import Catalogue
from ..library.changes import Changes
from ..rendering import Rendering
from ..services import Services
from ..settings import Settings
from . import gallery, middleware, openapi
from .connections import Connections
from .manage_routes import ManageRoutes
from .monitoring import Monitoring
from .page_routes import PageRoutes
from .picture_routes import PictureRoutes
from .read_routes import ReadRoutes
from .render_route import RenderRoute
from .uploads import Uploads, defer_100_continue
from .waiting import Waiters


def monitoring_app(monitoring: Monitoring, connections: Connections) -> web.Application:
    return _app(connections, (), _monitoring_handlers(monitoring))


def stateless_app(
    settings: Settings,
    rendering: Rendering,
    tokens: Tokens,
    monitoring: Monitoring | None,
    connections: Connections,
) -> web.Application:
    route = RenderRoute(rendering, tokens, Uploads(settings.max_file_bytes), settings)
    handlers = {"renderFile": route.render} | _monitoring_handlers(monitoring)
    return _app(connections, settings.cors_origins, handlers)


def api_app(
    services: Services,
    rendering: Rendering | None,
    tokens: Tokens,
    monitoring: Monitoring | None,
    connections: Connections,
) -> web.Application:
    """If `monitoring` is None, the health checks and metrics are left to a port of their own."""
    settings = services.settings
    uploads = Uploads(settings.max_file_bytes)
    catalogue = Catalogue(services.pool, services.access, uses_grants=settings.access == "grants")
    waiters = Waiters()
    pictures = PictureRoutes(catalogue, tokens, waiters)
    pages = PageRoutes(services.pool, catalogue, tokens, waiters, settings)
    read = ReadRoutes(catalogue, tokens, waiters, settings.public_url or "")
    manage = ManageRoutes(Changes(services.pool), tokens, uploads, settings)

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

    handlers: dict[str, Handler] = {
        "followLink": pictures.by_link,
        "getThumbnail": pictures.by_id,
        "getPages": pages.count,
        "getPage": pages.by_id,
        "followPageLink": pages.by_link,
        "getDocument": read.document,
        "addDocument": manage.add,
        "putDocument": manage.put,
        "updateDocument": manage.update,
        "deleteDocument": manage.delete,
        "disownDocument": manage.disown,
        "retryDocument": manage.retry,
        "grantView": manage.set_grant,
        "revokeView": manage.set_grant,
        "lookUpDocuments": read.lookup,
        "listDocuments": read.listing,
        "getDescription": describe_api,
        "getElements": gallery.elements,
    }
    if settings.gallery:
        handlers["getGallery"] = gallery.handler_for("index.html", settings.public_url)
    if rendering:
        handlers["renderFile"] = RenderRoute(rendering, tokens, uploads, settings).render
    handlers |= _monitoring_handlers(monitoring)
    description = json.dumps(openapi.description(handlers))
    app = _app(connections, settings.cors_origins, handlers)
    app.cleanup_ctx.append(in_background)
    app.on_shutdown.append(answer_waiters)
    for name in gallery.ASSETS if settings.gallery else ():
        app.router.add_get(f"/static/{name}", gallery.handler_for(name, settings.public_url))
    return app


def _monitoring_handlers(monitoring: Monitoring | None) -> dict[str, Handler]:
    if not monitoring:
        return {}
    return {
        "getHealth": monitoring.health,
        "getReadiness": monitoring.readiness,
        "getMetrics": monitoring.metrics,
    }


def _app(
    connections: Connections, cors_origins: Collection[str], handlers: Mapping[str, Handler]
) -> web.Application:
    app = web.Application(middlewares=[middleware.common(connections, frozenset(cors_origins))])
    for name, handler in handlers.items():
        operation = openapi.OPERATIONS[name]
        # The default pattern would refuse an id that contains braces.
        path = operation.path.replace("}", ":[^/]+}")
        takes_file = isinstance(operation.body, str)
        options = {"expect_handler": defer_100_continue} if takes_file else {}
        app.add_routes([web.route(operation.method, path, handler, **options)])
    return app
