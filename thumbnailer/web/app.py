import asyncio
from collections.abc import AsyncIterator

from aiohttp import web

from pgboss_consumer.database import listen

from ..access.tokens import Tokens
from ..library.catalogue import Catalogue
from ..library.changes import Changes
from ..services import Services
from . import gallery, middleware
from .managing import Managing
from .operations import Operations
from .uploads import hold_continue
from .viewing import Viewing
from .waiting import CHANNEL, Waiters

# aiohttp's default pattern refuses braces, which ids may have.
DOCUMENT = "/v1/documents/{id:[^/]+}"
GRANT = DOCUMENT + "/grants/{subject:[^/]+}"


def operations_app(
    operations: Operations, cors_origins: frozenset[str] = frozenset()
) -> web.Application:
    app = web.Application(middlewares=[middleware.common(cors_origins)])
    app.add_routes(operations.routes())
    return app


def api_app(services: Services, tokens: Tokens, operations: Operations) -> web.Application:
    settings = services.settings
    catalogue = Catalogue(services.pool, services.access, uses_grants=settings.access == "grants")
    waiters = Waiters()
    viewing = Viewing(catalogue, tokens, waiters, settings.public_url or "")
    managing = Managing(Changes(services.pool), tokens, settings)

    async def listening(_: web.Application) -> AsyncIterator[None]:
        listener = asyncio.create_task(listen(services.pool.url, CHANNEL, waiters.on_notice))
        yield
        listener.cancel()
        await asyncio.wait([listener])

    async def answer_waiters(_: web.Application) -> None:
        waiters.close()

    app = operations_app(operations, frozenset(settings.cors_origins))
    app.cleanup_ctx.append(listening)
    app.on_shutdown.append(answer_waiters)
    app.add_routes(
        [
            web.get(f"{DOCUMENT}/thumbnail", viewing.thumbnail),
            web.get(DOCUMENT, viewing.document),
            web.put(DOCUMENT, managing.put, expect_handler=hold_continue),
            web.delete(DOCUMENT, managing.delete),
            web.post(f"{DOCUMENT}/retry", managing.retry),
            web.put(GRANT, managing.change_grant),
            web.delete(GRANT, managing.change_grant),
            web.post("/v1/lookup", viewing.lookup),
            web.get("/v1/documents", viewing.listing),
            *gallery.routes(settings.public_url),
        ]
    )
    return app
