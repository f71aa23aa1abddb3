"""The gallery's files and the API's description. None holds anything private."""

import mimetypes
from pathlib import Path

from aiohttp import web
from yarl import URL

STATIC = Path(__file__).with_name("static")
ASSETS = ("gallery.js", "gallery.css", "api.js", "card.js", "thumbhash.js", "icon.svg")


def routes(public_url: str | None) -> list[web.RouteDef]:
    pictures = f" {URL(public_url).origin()}" if public_url else ""
    headers = {
        "Cache-Control": "private, no-cache",
        "Referrer-Policy": "no-referrer",
        "Content-Security-Policy": (
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
            f"img-src 'self' data:{pictures}; base-uri 'none'; form-action 'none'; "
            "frame-ancestors 'none'; require-trusted-types-for 'script'"
        ),
    }

    def serving(path: str, name: str) -> web.RouteDef:
        body, media_type = (STATIC / name).read_bytes(), mimetypes.guess_type(name)[0]

        async def handle(_: web.Request) -> web.Response:
            return web.Response(
                body=body, content_type=media_type, charset="utf-8", headers=headers
            )

        return web.get(path, handle)

    pages = [serving("/", "index.html"), serving("/openapi.json", "openapi.json")]
    return pages + [serving(f"/static/{name}", name) for name in ASSETS]
