"""HTML, and MHTML: a page saved as one file with its pictures."""

import re

from ..errors import ErrorCode, RenderError
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile
from ..toolkit.mime import body_of, read_message
from ..toolkit.plain_text import load_encodings
from ..toolkit.web_page import WebPage, is_enough_markup, take_screenshot
from .registry import FORMATS

MHTML_EXTENSIONS = (".mht", ".mhtml")
# Web applications export HTML under these extensions, or the extensions say nothing.
VAGUE_EXTENSIONS = ("", ".doc", ".xls", ".dat", ".bin", ".download")
PROLOGUE = r"\s*(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*){0,9}"
WHOLE_PAGE = re.compile(PROLOGUE + r"<(!doctype\s+html|html|head)[\s>]", re.I | re.S)
FRAGMENT = re.compile(
    PROLOGUE + r"<(body|table|meta|title|style|link|div|h[1-6]|p|center|font|br)[\s>/]", re.I | re.S
)
# Files with these extensions are source code, or show HTML as an example.
SOURCE_EXTENSIONS = (
    *(".md", ".markdown", ".mdx", ".txt", ".php", ".erb", ".ejs", ".hbs", ".j2", ".jinja"),
    *(".jinja2", ".twig", ".vue", ".svelte", ".jsp", ".cshtml", ".tpl", ".liquid", ".njk"),
)
MIME_HEADERS = re.compile(r"\s*(?:[\w-]+:.*\n(?:[ \t].*\n)*)+")
SAVED_PAGE = re.compile(r"^(From: .?Saved (by|with)|Snapshot-Content-Location:)", re.I | re.M)
FIRST_READ_BYTES = 2**23

load_encodings()


def recognises(file: InputFile) -> bool:
    if (text := file.text) is None:
        return False
    is_named_so = FORMATS["html"].has_extension(file.extension)
    if _is_mhtml(file) or (is_named_so and file.extension not in MHTML_EXTENSIONS):
        return True
    if file.extension in SOURCE_EXTENSIONS:
        return False
    text = text.lstrip("\ufeff")
    return bool(
        WHOLE_PAGE.match(text) or (file.extension in VAGUE_EXTENSIONS and FRAGMENT.match(text))
    )


def prepare(file: InputFile) -> Cover:
    cover = take_screenshot(file, page_of(file))
    if cover.is_flat and not any(loss.reason == "limit" for loss in cover.losses):
        raise RenderError(
            ErrorCode.EMPTY, "The page is blank without its scripts and linked files."
        )
    return cover


def page_of(file: InputFile) -> WebPage:
    if _is_mhtml(file):
        return body_of(read_message(file)) or WebPage("")
    for size in file.growing_sizes(FIRST_READ_BYTES):
        markup = file.read_text(size) or file.text or ""
        if size == file.length or is_enough_markup(markup):
            break
    return WebPage(markup)


def _is_mhtml(file: InputFile) -> bool:
    """MHTML differs from mail only in having no sender or recipient."""
    headers = MIME_HEADERS.match((file.text or "").replace("\r", "").lstrip("\ufeff"))
    if not headers or not re.search(
        r"^Content-Type:\s*(multipart/|text/html)", headers[0], re.I | re.M
    ):
        return False
    is_mail = re.search(r"^(From|To|Received):", headers[0], re.I | re.M)
    return not is_mail or bool(SAVED_PAGE.search(headers[0])) or file.extension in MHTML_EXTENSIONS
