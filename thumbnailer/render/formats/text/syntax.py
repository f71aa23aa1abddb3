"""The colours of source code and logs, and the indenting of JSON."""

import re
from collections.abc import Iterator

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType

from ...toolkit.paper import FAINT_INK, INK

PROSE = (".txt", ".text")
# The first entry that contains a token's type gives the token its colour.
COLOURS: list[tuple[_TokenType, str]] = [
    (Comment.Preproc, "#cf222e"),
    (Comment, FAINT_INK),
    (Keyword, "#cf222e"),
    (Operator.Word, "#cf222e"),
    (String, "#0a6b2d"),
    (Number, "#0550ae"),
    (Name.Tag, "#0550ae"),
    (Name.Attribute, "#8250df"),
    (Name.Function, "#8250df"),
    (Name.Class, "#953800"),
    (Name.Decorator, "#8250df"),
    (Name.Builtin, "#0550ae"),
    (Generic.Inserted, "#0a6b2d"),
    (Generic.Deleted, "#cf222e"),
    (Generic.Heading, "#0550ae"),
    (Generic.Subheading, "#8250df"),
]
LOG_LEVELS = re.compile(r"\b(?:(ERROR|FATAL|CRITICAL)|(WARN(?:ING)?)|(INFO|DEBUG|NOTICE|TRACE))\b")
LEVEL_COLOURS = ("#cf222e", "#9a6700", "#0550ae")
JSON_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"?|[{\[]\s*[}\]]|[^\s"{}\[\],:]+|\S')
MAX_JSON_DEPTH = 34
# Colouring a late page starts at most this many characters before it.
LOOK_BACK = 8000

# The first call compiles a thousand patterns, so we make it in the fork server.
find_lexer_class_for_filename("")


def lexer_for(name: str) -> Lexer | None:
    name = name.replace("\\", "/").rpartition("/")[2].strip()
    if name.lower().endswith(PROSE):
        return None
    found = find_lexer_class_for_filename(name.lower()) or find_lexer_class_for_filename(name)
    return found(stripnl=False) if found else None


def is_json(name: str, lexer: Lexer) -> bool:
    return name.strip().lower().endswith("json") or lexer.name == "JSON"


def is_log(name: str) -> bool:
    return bool(re.search(r"\.log(\.\d+)?$", name, re.IGNORECASE))


def colour_of(token: _TokenType) -> str:
    return next((colour for kind, colour in COLOURS if token[: len(kind)] == kind), INK)


def code_colours(lexer: Lexer, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """A line that starts at the margin, after a blank one, is seldom inside a string."""
    known = 0
    if start > LOOK_BACK:
        found = re.compile(r"\n\n(?=\S)").search(text, start - LOOK_BACK, start)
        known = found.end() if found else start
    # A string or a comment is known by its end, which may be on the next page.
    for index, token, value in lexer.get_tokens_unprocessed(text[known : end + LOOK_BACK]):
        if (first := known + index) >= end:
            return
        if first + len(value) > start and (colour := colour_of(token)) != INK:
            yield first, first + len(value), colour


def level_colours(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    for level in LOG_LEVELS.finditer(text, start, end):
        yield *level.span(), LEVEL_COLOURS[(level.lastindex or 1) - 1]


def indented_json(text: str) -> Iterator[str]:
    """Indent JSON the same way however it was saved. It may be only a start, which won't parse."""
    if not text.lstrip().startswith(("{", "[")) or re.search(r"^\s*/[/*]", text, re.MULTILINE):
        yield text
        return
    depth = 0
    for piece in map(re.Match.group, JSON_PIECE.finditer(text)):
        depth += (piece in ("{", "[")) - (piece in ("}", "]"))
        new_line = "\n" + "  " * min(depth, MAX_JSON_DEPTH)
        if piece in ("{", "[", ","):
            yield piece + new_line
        elif piece in ("}", "]"):
            yield new_line + piece + ("" if depth else "\n")
        else:
            yield ": " if piece == ":" else piece
