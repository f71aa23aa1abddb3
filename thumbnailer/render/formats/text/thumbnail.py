"""The start of a text, in type that is large enough to suggest what it says."""

import re
from collections.abc import Iterator
from itertools import islice

from pygments.lexer import Lexer

from ...errors import ErrorCode, RenderError
from ...toolkit.input_file import HEAD_BYTES, InputFile
from ...toolkit.page_image import PageImage
from ...toolkit.paper import MONO, PORTRAIT, SANS, Paper, TextImage, printable, span
from . import syntax
from .markdown import MARKDOWN, to_markup

MARGIN = 24
MAX_LINES = 34
MAX_CHARACTERS = 3000
MAX_CODE_COLUMNS = 64


def only_blank_space() -> RenderError:
    return RenderError(ErrorCode.EMPTY, "The file has only blank space.")


def render_thumbnail(file: InputFile) -> PageImage:
    lines = [line.rstrip() for line in _first_text(file).expandtabs(4).split("\n")]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
    if not text:
        raise only_blank_space()
    paper = Paper(PORTRAIT, file.render_size)
    text_image = _typeset(text, file, paper)
    if not text_image.width:
        raise RenderError(ErrorCode.EMPTY, "The file has no visible text.")
    paper.write(text_image, MARGIN, MARGIN, paper.width - MARGIN // 2, paper.height - MARGIN // 2)
    return paper.finished()


def _first_text(file: InputFile) -> str:
    """The start of the file, or more if that holds too little besides blank lines."""
    text = printable(file.text or "")
    for size in islice(file.growing_sizes(HEAD_BYTES), 1, None):
        if len(text.lstrip()) > MAX_CHARACTERS:
            break
        text = printable(file.read_text(size) or text)
    return text


def _typeset(text: str, file: InputFile, paper: Paper) -> TextImage:
    width = paper.width - 2 * MARGIN
    if file.extension in MARKDOWN:
        return paper.typeset(to_markup(text), SANS, 14, wrap_at=width)
    if lexer := syntax.lexer_for(file.name):
        if syntax.is_json(file.name, lexer):
            text = "".join(syntax.indented_json(text[:MAX_CHARACTERS]))
        return paper.typeset(_highlighted(_top(text), lexer), MONO, 12.5)
    if syntax.is_log(file.name):
        return paper.typeset("".join(_with_levels(_clipped(_top(text)))), MONO, 11)
    # Columns that are lined up with spaces need a fixed-width font, and lines that do not wrap.
    if len(re.findall(r"\S {3,}\S", _top(text))) > 3:
        return paper.typeset(span(_clipped(_top(text))), MONO, 11)
    return paper.typeset(span(_top(text)[:MAX_CHARACTERS]), SANS, 14, wrap_at=width)


def _top(text: str) -> str:
    return "\n".join(line[:MAX_CHARACTERS] for line in text.split("\n", MAX_LINES)[:MAX_LINES])


def _clipped(text: str) -> str:
    return "\n".join(line[:MAX_CODE_COLUMNS] for line in text.split("\n"))


def _highlighted(code: str, lexer: Lexer) -> str:
    # Minified code is one long line. We wrap it, or the page would be almost blank.
    is_minified = code.count("\n") < 5 and len(code) > 400
    columns = 46 if is_minified else MAX_CODE_COLUMNS
    spans, column = [], 0
    for token, text in lexer.get_tokens(code[: MAX_CHARACTERS // 2] if is_minified else code):
        shown = ""
        for character in text:
            if is_minified and column == columns:
                shown, column = shown + "\n", 0
            column = 0 if character == "\n" else column + 1
            shown += character if column <= columns else ""
        spans.append(span(shown, syntax.colour_of(token)))
    return "".join(spans)


def _with_levels(log: str) -> Iterator[str]:
    position = 0
    for start, end, colour in syntax.level_colours(log, 0, len(log)):
        yield span(log[position:start]) + span(log[start:end], colour, bold=True)
        position = end
    yield span(log[position:])
