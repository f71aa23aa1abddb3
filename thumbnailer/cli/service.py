"""`thumbnailer serve` and `thumbnailer worker`."""

import asyncio
import errno
import os
import signal
import socket
import threading
from contextlib import AsyncExitStack

import structlog
from aiohttp import web

from ..access.tokens import Tokens
from ..errors import ConfigurationError
from ..library.migrate import Migrate
from ..services import open_services
from ..settings import Settings
from ..web.app import api_app, monitoring_app
from ..web.connections import Connections
from ..web.monitoring import Monitoring
from ..worker.worker import Worker
from .installation import LOCAL_SUBJECT

API_PORT, WORKER_PORT = 8080, 8081
# After the drain: time to put jobs back and close, just inside a 40 s stop period.
EXIT_GRACE = 9.5
GALLERY_TOKEN_LIFETIME = 7 * 86400

log = structlog.get_logger()


async def run_service(
    url: str, settings: Settings, tokens: Tokens | None, *, with_worker: bool
) -> None:
    """Serve the API if there are `tokens`, or else only the routes for monitoring."""
    if with_worker:
        settings.check_for_worker()
    stop = asyncio.Event()
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_bind(settings, is_api=tokens is not None))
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
        if tokens:
            app = api_app(services, tokens, monitoring, connections)
        else:
            app = monitoring_app(monitoring, connections)
        # No access log: a thumbnail's URL holds a token.
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=settings.drain_timeout)
        await runner.setup()
        assert runner.server
        _stop_on_signals(stop, settings.drain_timeout + EXIT_GRACE)
        _announce(listener, settings, tokens)
        async with asyncio.TaskGroup() as group:
            accepting = group.create_task(connections.accept(listener, runner.server))
            working = group.create_task(worker.run(stop) if worker else stop.wait())
            await stop.wait()
            if not tokens:  # a draining worker still answers its health check
                await asyncio.wait([working])
            accepting.cancel()
            await asyncio.wait([accepting])
            listener.close()
            await runner.cleanup()


def _bind(settings: Settings, *, is_api: bool) -> socket.socket:
    port = settings.port if settings.port is not None else API_PORT if is_api else WORKER_PORT
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and settings.port is None and not is_api:
            return socket.create_server((settings.host, 0), family=family)  # a second worker
        raise ConfigurationError(
            f"Cannot listen on {settings.host}:{port} ({os.strerror(error.errno or 0)}). "
            "Change THUMBNAILER_HOST, or THUMBNAILER_PORT or --port."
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


def _announce(listener: socket.socket, settings: Settings, tokens: Tokens | None) -> None:
    host, port = listener.getsockname()[:2]
    log.info("listening", host=host, port=port)
    if not tokens:
        return
    host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = (settings.public_url or f"http://{host}:{port}").rstrip("/")
    # A deployment's output is collected as a log, so only a private installation gets a token.
    if not settings.database_url:
        token = tokens.issue(LOCAL_SUBJECT, GALLERY_TOKEN_LIFETIME, manage=True)
        print(f"\nGallery: {address}/#token={token}\n", flush=True)
