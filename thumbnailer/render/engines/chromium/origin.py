"""The only address that Chromium can reach: our assets, fonts, and each tab's private routes."""

import asyncio
import base64
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from pathlib import Path

from aiohttp import web

from ...errors import SetupError
from ..fonts import find_font, read_font

ASSETS = Path(__file__).with_name("assets")
POLICY = (
    "default-src 'none'; script-src 'self' blob: 'wasm-unsafe-eval'; "
    "connect-src 'self' blob: data:; img-src blob: data:; font-src blob: data:; "
    "style-src 'unsafe-inline' data:; frame-src blob:; base-uri 'none'; form-action 'none'"
)
PAGE = '<!doctype html><meta charset="utf-8"><script type="module" src="/assets/tab.js"></script>'
# A page fetches nothing twice, and filling a cache that dies with it takes time.
NO_STORE = {"Cache-Control": "no-store"}
# Base64 takes three at a time.
PIECE_BYTES = 3 * 2**16

TabHandler = Callable[[str, web.BaseRequest], Awaitable[web.StreamResponse]]


def sync_xhr_response(pieces: Iterable[bytes]) -> web.Response:
    """In the form that read-sync.js takes. Each piece but the last must have `PIECE_BYTES`."""

    async def encoded() -> AsyncIterator[bytes]:
        for piece in pieces:
            yield base64.b64encode(piece)

    return web.Response(body=encoded(), content_type="text/plain", headers=NO_STORE)


class Origin:
    def __init__(self) -> None:
        self.address = ""
        self._assets = {
            path.relative_to(ASSETS).as_posix(): path
            for path in ASSETS.rglob("*")
            if path.is_file()
        }
        self._tabs: dict[str, TabHandler] = {}
        self._runner: web.ServerRunner | None = None

    async def start(self) -> None:
        if "tab.js" not in self._assets:
            raise SetupError("The browser's assets are not built. Run `./run`, or install a wheel.")
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.address = "{}:{}".format(*self._runner.addresses[0])

    async def stop(self) -> None:
        if self._runner:
            await self._runner.cleanup()

    def admit(self, handler: TabHandler) -> str:
        """Give a tab its routes, and return the unguessable key to them."""
        key = secrets.token_urlsafe(24)
        self._tabs[key] = handler
        return key

    def dismiss(self, key: str) -> None:
        self._tabs.pop(key, None)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        folder, _, rest = request.path[1:].partition("/")
        if folder == "assets" and rest in self._assets:
            return web.FileResponse(self._assets[rest], headers=NO_STORE)
        if folder == "fonts" and (font := await asyncio.to_thread(find_font, rest)):
            return sync_xhr_response(read_font(*font, PIECE_BYTES))
        if folder not in self._tabs:
            return web.Response(status=404)
        if rest:
            return await self._tabs[folder](rest, request)
        return web.Response(
            text=PAGE, content_type="text/html", headers={"Content-Security-Policy": POLICY}
        )
