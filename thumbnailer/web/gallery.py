"""The gallery's files, and the script of the HTML elements. None holds anything private."""

import mimetypes
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

STATIC = Path(__file__).with_name("static")
ELEMENTS = Path(__file__).with_name("elements.js")
ASSETS = tuple(
    path.relative_to(STATIC).as_posix()
    for path in sorted(STATIC.rglob("*"))
    if path.suffix in (".js", ".css", ".svg")
)


async def elements(_: web.Request) -> web.FileResponse:
    # A page of any origin may load it, and a module from another origin needs leave for that.
    headers = {"Cache-Control": "no-cache", "Access-Control-Allow-Origin": "*"}
    return web.FileResponse(ELEMENTS, headers=headers)


def handler_for(name: str, public_url: str | None) -> Handler:
    links = URL(public_url or "")
    # If the links are bare paths, 'self' already covers them.
    pictures = f" {links.origin()}" if links.absolute else ""
    headers = {
        "Cache-Control": "private, no-cache",
        "Referrer-Policy": "no-referrer",
        "Content-Security-Policy": (
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
            f"img-src 'self'{pictures}; base-uri 'none'; form-action 'none'; "
            "frame-ancestors 'none'; require-trusted-types-for 'script'"
        ),
    }
    body, media_type = (STATIC / name).read_bytes(), mimetypes.guess_type(name)[0]

    async def handle(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=media_type, charset="utf-8", headers=headers)

    return handle
