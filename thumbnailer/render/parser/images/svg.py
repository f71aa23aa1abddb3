import gzip
import io
import re
import zlib

import pyvips
from lxml import etree

from ...errors import ErrorCode, RenderError, file_too_large
from ..document import Document, Picture
from ..office.xmlcut import local_name

GZIP = b"\x1f\x8b"
MARKUP = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")
# Editors put licence comments and entity tables before the root.
PROLOGUE_BYTES = 2**20


def is_svg(document: Document) -> bool:
    is_candidate = document.head.startswith(GZIP) or MARKUP.match(document.head)
    return bool(is_candidate) and _root(document) is not None


def read(document: Document) -> Picture:
    limit, size = document.options.max_file_bytes, document.side
    markup = _markup(document, limit + 1)
    if len(markup) > limit:
        raise file_too_large(limit)
    # From memory it has no address to resolve links against, so it reads no file or URL.
    natural = pyvips.Image.svgload_buffer(markup, unlimited=True)
    scale = size / max(natural.width, natural.height)
    root = _root(document)
    if root is not None and not root.get("width", "%").endswith("%"):
        scale = min(scale, 1)
    image = pyvips.Image.svgload_buffer(markup, scale=scale, unlimited=True)
    image = image.crop(0, 0, min(image.width, size), min(image.height, size)).copy_memory()
    if not image[3].max():
        raise RenderError(ErrorCode.EMPTY, "The SVG draws nothing, or only linked pictures.")
    return Picture(image)


def _markup(document: Document, limit: int) -> bytes:
    file = document.rewound()
    source = gzip.GzipFile(fileobj=file) if document.head.startswith(GZIP) else file
    return source.read(limit).lstrip(b" \t\r\n")


def _root(document: Document) -> etree._Element | None:
    try:
        start = io.BytesIO(_markup(document, PROLOGUE_BYTES))
        _, root = next(etree.iterparse(start, ("start",), resolve_entities=False, recover=True))
    except (etree.LxmlError, OSError, EOFError, zlib.error, StopIteration):
        return None
    return root if local_name(root) == "svg" else None
