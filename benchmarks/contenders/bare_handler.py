"""The least that a 304 can cost on aiohttp and psycopg: one indexed query, and no token."""

import socket
import sys

from aiohttp import web
from psycopg_pool import AsyncConnectionPool

QUERY = "SELECT etag FROM thumbnailer.thumbnails WHERE document_id = %s"


async def application():
    pool = AsyncConnectionPool(sys.argv[1], min_size=6, kwargs={"autocommit": True}, open=False)
    await pool.open(wait=True)

    async def handle(request):
        async with pool.connection() as connection:
            [tag] = await (await connection.execute(QUERY, [request.match_info["id"]])).fetchone()
        return web.Response(status=304, headers={"ETag": f'"{tag}"'})

    async def close(_):
        await pool.close()

    app = web.Application()
    app.router.add_get("/v1/documents/{id}/thumbnail", handle)
    app.on_cleanup.append(close)
    return app


listener = socket.socket(fileno=int(sys.argv[2]))
web.run_app(application(), sock=listener, access_log=None, print=lambda _: print("up", flush=True))
