"""Web pages that were saved as one file, with all that they load: MHTML, and Safari's archives."""

import plistlib
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urljoin

from ..errors import ErrorCode, RenderError
from ..toolkit import mime
from ..toolkit.damage import decoding
from ..toolkit.inlining import Resource
from ..toolkit.input_file import InputFile
from ..toolkit.plain_text import decode_labelled
from ..toolkit.web_page import WebPage, plain_page

WEB_ARCHIVE = b"bplist00"
PAGE_TYPES = ("text/html", "application/xhtml+xml")
EXCEL_SHEET = re.compile(r"""<frame\s+src="([^"]+)"\s+name="frSheet\"""", re.IGNORECASE)
EXCEL_SHEET_NAME = re.compile(r"<x:ExcelWorksheet>", re.IGNORECASE)
MAX_FRAME_DEPTH = 3


def read_mhtml(file: InputFile) -> WebPage:
    with decoding():
        parts = list(mime.own_parts(mime.parse(file.rewound().read())))
        pages = [part for part in parts if part.get_content_type() in PAGE_TYPES]
        if not pages:
            texts = (part for part in parts if part.get_content_type() == "text/plain")
            return plain_page(next(map(mime.text_of, texts), ""))
        markup, address = mime.text_of(pages[0]), mime.location_of(pages[0])
        sheets = len(EXCEL_SHEET_NAME.findall(markup))
        # Excel frames a workbook's active sheet above its tabs. The sheet alone is the thumbnail.
        if frame := EXCEL_SHEET.search(markup):
            wanted = unquote(urljoin(address, frame[1]))
            for page in pages:
                if unquote(mime.location_of(page)) == wanted:
                    markup, address = mime.text_of(page), wanted
        resources: dict[str, Resource] = {}
        for part in parts:
            resources |= dict.fromkeys(mime.addresses_of(part), mime.resource_of(part))
    return WebPage(markup, resources, address, has_more=sheets > 1)


def read_web_archive(file: InputFile) -> WebPage:
    with decoding():
        (address, main), *others = _archived(plistlib.loads(file.rewound().read()))
    if main.media_type in PAGE_TYPES:
        return WebPage(decode_labelled(main.content, main.charset), dict(others), address)
    if main.media_type.startswith("text/"):
        return plain_page(decode_labelled(main.content, main.charset))
    if main.media_type.startswith("image/"):
        return WebPage('<img src="cid:main" style="max-width: 100%">', {"cid:main": main})
    raise RenderError(ErrorCode.UNSUPPORTED, "The web archive holds a file that is not a page.")


def _archived(archive: Any, depth: int = 0) -> Iterator[tuple[str, Resource]]:
    """Yield the main resource first."""
    for entry in archive["WebMainResource"], *archive.get("WebSubresources", ()):
        media_type, content = str(entry["WebResourceMIMEType"]), entry["WebResourceData"]
        charset = str(entry.get("WebResourceTextEncodingName", ""))
        yield str(entry.get("WebResourceURL", "")), Resource(media_type, bytes(content), charset)
    for frame in archive.get("WebSubframeArchives", ()) if depth < MAX_FRAME_DEPTH else ():
        yield from _archived(frame, depth + 1)
