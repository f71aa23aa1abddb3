"""HTML and XHTML, also when saved as one file with their pictures."""

import re

from ..errors import ErrorCode, RenderError
from ..toolkit.document import Document
from ..toolkit.input_file import InputFile
from ..toolkit.page_image import PageImage
from ..toolkit.paging import Paperless, Section
from ..toolkit.plain_text import load_encodings
from ..toolkit.web_page import WebPage, Window, is_enough_markup, take_screenshot
from ..toolkit.web_pages import web_pages
from .registry import FORMATS
from .saved_pages import WEB_ARCHIVE, read_mhtml, read_web_archive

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
XHTML = re.compile(r"\ufeff?\s*<\?xml")
# In HTML, only an element that can have no content may close itself.
SELF_CLOSED = re.compile(
    r"<(?!(?:area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr)\b)"
    r"""([\w:-]++)((?:[^<>"'/]++|"[^"]*+"|'[^']*+')*+)/>"""
)
FIRST_READ_BYTES = 2**23

load_encodings()


def recognises(file: InputFile) -> bool:
    if file.head.startswith(WEB_ARCHIVE):
        return b"WebMainResource" in file.head or file.extension == ".webarchive"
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


def open(file: InputFile) -> Document:
    return Paperless(file, _thumbnail, _sections)


def _thumbnail(file: InputFile) -> PageImage:
    return _unless_blank(take_screenshot(file, page_of(file), Window()))


def _sections(file: InputFile) -> list[Section]:
    section = web_pages(file, page_of(file))
    if len(section.pages) == 1 and not section.is_cut:
        return [Section([lambda size: _unless_blank(section.pages[0](size))])]
    return [section]


def _unless_blank(rendered: PageImage) -> PageImage:
    if rendered.is_flat and not any(loss.reason == "limit" for loss in rendered.losses):
        raise RenderError(
            ErrorCode.EMPTY, "The page is blank without its scripts and linked files."
        )
    return rendered


def page_of(file: InputFile) -> WebPage:
    if file.head.startswith(WEB_ARCHIVE):
        return read_web_archive(file)
    if _is_mhtml(file):
        return read_mhtml(file)
    for size in file.growing_sizes(FIRST_READ_BYTES):
        markup = file.read_text(size) or file.text or ""
        if size == file.length or is_enough_markup(markup):
            break
    if XHTML.match(markup) or file.extension in (".xhtml", ".xht"):
        # The page is parsed as HTML, in which `<title/>` would swallow all that follows it.
        markup = re.sub(r"<!\[CDATA\[|\]\]>", "", SELF_CLOSED.sub(r"<\1\2></\1>", markup))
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
