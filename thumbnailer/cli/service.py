"""`thumbnailer serve` and `thumbnailer worker`."""

import asyncio
import os
import signal
import socket
import threading
from collections.abc import Awaitable
from contextlib import AsyncExitStack

import structlog
from aiohttp import web

from .. import tracing
from ..access.tokens import Tokens
from ..errors import ConfigurationError
from ..library.migrate import Migrate
from ..services import open_services
from ..settings import Settings
from ..version import VERSION
from ..web.app import api_app, monitoring_app
from ..web.connections import Connections
from ..web.monitoring import Monitoring
from ..worker.worker import Worker
from .installation import LOCAL_SUBJECT

API_PORT, WORKER_PORT = 8080, 8081
# After the drain timeout, this is the time to put jobs back and close. Together they fit in a 40 s
# stop period.
EXIT_GRACE = 9.5
# The limit for a header or the request line. A token with many groups, or a site's cookies, can be
# over the usual 8 KiB.
MAX_HEADER_BYTES = 2**15
GALLERY_TOKEN_LIFETIME = 7 * 86400

log = structlog.get_logger()


async def run_service(
    url: str, settings: Settings, tokens: Tokens | None, *, with_worker: bool
) -> None:
    """Serve the API if there are `tokens`, or else only the routes for monitoring."""
    log.info("starting", version=VERSION)
    if with_worker:
        settings.check_for_worker()
    stop = asyncio.Event()
    async with AsyncExitStack() as stack:
        stack.enter_context(tracing.exporting())
        api = operations = None
        if tokens:
            port = API_PORT if settings.port is None else settings.port
            api = stack.enter_context(_bind(settings.host, port, "THUMBNAILER_PORT or --port"))
        if not tokens or settings.operations_port is not None:
            operations = stack.enter_context(_bind_operations(settings, is_worker=not tokens))
        services = await stack.enter_async_context(
            open_services(url, settings, Migrate.ALWAYS, set_queues=with_worker)
        )
        await services.reject_misconfiguration()
        if worker := Worker(services) if with_worker else None:
            stack.push_async_callback(worker.close)
            await worker.start()
        monitoring = Monitoring(
            services.jobs,
            problems=(worker or services).problems,
            is_stuck=lambda: bool(worker and worker.is_stuck),
            stopping=stop,
        )
        connections = Connections()
        if api and tokens:
            app = api_app(services, tokens, None if operations else monitoring, connections)
            api_runner = await _runner(app, settings)
        if operations:
            operations_runner = await _runner(monitoring_app(monitoring, connections), settings)
        _stop_on_signals(stop, settings.drain_timeout + EXIT_GRACE)
        _announce(api, operations, settings, tokens)
        async with asyncio.TaskGroup() as group:
            work = [group.create_task(worker.run(stop) if worker else stop.wait())]
            if api:
                work.append(group.create_task(_serve(api_runner, api, connections, stop.wait())))
            if operations:  # A draining process must still answer its health check.
                await _serve(operations_runner, operations, connections, asyncio.wait(work))


async def _runner(app: web.Application, settings: Settings) -> web.AppRunner:
    runner = web.AppRunner(
        app,
        access_log=None,  # A thumbnail's URL holds a token, which must not be logged.
        shutdown_timeout=settings.drain_timeout,
        max_field_size=MAX_HEADER_BYTES,
        max_line_size=MAX_HEADER_BYTES,
    )
    await runner.setup()
    return runner


async def _serve(
    runner: web.AppRunner,
    listener: socket.socket,
    connections: Connections,
    until: Awaitable[object],
) -> None:
    assert runner.server
    async with asyncio.TaskGroup() as group:
        accepting = group.create_task(connections.accept(listener, runner.server))
        await until
        accepting.cancel()
    listener.close()
    await runner.cleanup()


def _bind_operations(settings: Settings, *, is_worker: bool) -> socket.socket:
    port_setting = "THUMBNAILER_OPERATIONS_PORT" + (" or --port" if is_worker else "")
    if settings.operations_port is not None:
        return _bind(settings.host, settings.operations_port, port_setting)
    if settings.port is not None:
        return _bind(settings.host, settings.port, "THUMBNAILER_PORT or --port")
    try:
        return _bind(settings.host, WORKER_PORT, "THUMBNAILER_PORT")
    except ConfigurationError:
        # Another worker has the usual port, so take any free one.
        return _bind(settings.host, 0, "THUMBNAILER_PORT")


def _bind(host: str, port: int, port_setting: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        raise ConfigurationError(
            f"Cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}). "
            f"Change THUMBNAILER_HOST, or {port_setting}."
        ) from None


def _stop_on_signals(stop: asyncio.Event, time_limit: float) -> None:
    def on_signal() -> None:
        if not stop.is_set():
            log.info("stopping")
            stop.set()
            last_resort = threading.Timer(time_limit, os._exit, [1])
            last_resort.daemon = True
            last_resort.start()

    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, on_signal)


def _announce(
    api: socket.socket | None,
    operations: socket.socket | None,
    settings: Settings,
    tokens: Tokens | None,
) -> None:
    addresses = [listener.getsockname() for listener in (api, operations) if listener]
    host, port = addresses[0][:2]
    log.info("listening", host=host, port=port, operations_port=addresses[-1][1])
    # A deployment's output is collected as a log, so only a private installation prints a token.
    if not tokens or settings.database_url:
        return
    host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = settings.public_url or ""
    if not address.startswith("http"):
        address = f"http://{host}:{port}"
    token = tokens.issue(LOCAL_SUBJECT, GALLERY_TOKEN_LIFETIME, manage=True)
    print(f"\nGallery: {address.rstrip('/')}/#token={token}\n", flush=True)
