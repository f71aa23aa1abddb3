"""Prose, Markdown, logs and source code."""

import re
from functools import partial
from itertools import islice

from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.paging import MAX_PAGES, Paperless, Section
from ...toolkit.plain_text import load_encodings
from ...toolkit.typed_pages import CODE, PROSE, WIDE_CODE, PageSetup, typed_pages
from ...toolkit.web_pages import web_pages
from . import syntax
from .markdown import MARKDOWN, to_web_page
from .thumbnail import only_blank_space, render_thumbnail

# This much of an ordinary text fills all the pages that we make.
FIRST_READ_BYTES = 6 * 2**20
MAX_MARKDOWN_BYTES = 2 * 2**20
# This many pieces of JSON fill them too.
MAX_JSON_PIECES = 10**6
SAMPLE_CHARACTERS = 50_000
ALIGNED = re.compile(r"\S {3,}\S")

load_encodings()


def recognises(file: InputFile) -> bool:
    return file.text is not None


def open(file: InputFile) -> Document:
    return Paperless(file, render_thumbnail, _sections)


def _sections(file: InputFile) -> list[Section]:
    if file.extension in MARKDOWN:
        text, is_cut = _read(file, MAX_MARKDOWN_BYTES)
        if page := to_web_page(text):
            return [web_pages(file, page._replace(has_more=is_cut))]
    for size in file.growing_sizes(FIRST_READ_BYTES):
        section = _typed(file.name, *_read(file, size))
        if len(section.pages) > MAX_PAGES:
            break
    if not section.pages:
        raise only_blank_space()
    return [section]


def _read(file: InputFile, size: int) -> tuple[str, bool]:
    """Return the text, and whether there is more. A log may turn into binary after its start."""
    if (text := file.read_text(size)) is None:
        return file.text or "", True
    return text, size < file.length


def _typed(name: str, text: str, is_cut: bool) -> Section:
    if lexer := syntax.lexer_for(name):
        if syntax.is_json(name, lexer) and len(text) > CODE.columns * (text.count("\n") + 1):
            pieces = syntax.indented_json(text)
            text = "".join(islice(pieces, MAX_JSON_PIECES))
            is_cut = is_cut or any(pieces)
        section = typed_pages(text, _setup_for_code(text), partial(syntax.code_colours, lexer))
    elif syntax.is_log(name):
        section = typed_pages(text, _setup_for_code(text), syntax.level_colours)
    else:
        has_columns = len(ALIGNED.findall(text, 0, SAMPLE_CHARACTERS)) > 3
        section = typed_pages(text, _setup_for_code(text) if has_columns else PROSE)
    return section._replace(is_cut=is_cut)


def _setup_for_code(text: str) -> PageSetup:
    """Turn the page sideways if that saves many lines from being wrapped."""
    lengths = [len(line) for line in text[:SAMPLE_CHARACTERS].splitlines()]
    saved = sum(CODE.columns < length <= WIDE_CODE.columns for length in lengths)
    return WIDE_CODE if saved > len(lengths) / 5 else CODE
