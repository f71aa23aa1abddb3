"""Answers with a stored picture, or with 304 if the caller has it."""

import re

from aiohttp import web

from ..render.thumbnail import PageFormat, media_type_of

# If-None-Match compares weakly, so a W/ before a tag makes no difference. Our tags are hexadecimal.
OUR_TAG = re.compile(r'"[0-9a-f]{32}"')
NOT_READY = {"Retry-After": "1", "Cache-Control": "no-store"}
FORMAT, PAGES, INCOMPLETE = "Thumbnailer-Format", "Thumbnailer-Pages", "Thumbnailer-Incomplete"
EDITION = "Thumbnailer-Edition"


def known_tags(request: web.Request) -> str:
    """The quoted tags of the pictures that the caller has, or `*`."""
    condition = ",".join(request.headers.getall("If-None-Match", ())).strip()
    return "*" if condition == "*" else "".join(OUR_TAG.findall(condition))


def image_response(etag: str, image: bytes | None, format: PageFormat = "webp") -> web.Response:
    headers = {"ETag": f'"{etag}"', "Cache-Control": "private, no-cache"}
    if image is None:
        return web.Response(status=304, headers=headers)
    return web.Response(body=image, content_type=media_type_of(format), headers=headers)
