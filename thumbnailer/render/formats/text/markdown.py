"""Markdown as Pango markup. Its raw HTML is shown as text, and nothing is fetched."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...toolkit.paper import FAINT_INK, INK, MONO, span

HEADING_SIZES = {"h1": "170%", "h2": "135%"}
LINK_COLOUR = "#0550ae"
GAP = '<span size="45%">\n</span>'
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n(?=.*\S)", re.DOTALL)
MAX_BLOCKS = 120


def to_markup(text: str) -> str:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    markup = "".join(_blocks(parser.parse(FRONT_MATTER.sub("", text))[: MAX_BLOCKS * 3]))
    return markup if re.search(r">\s*[^<\s]", markup) else span(text)


def _blocks(tokens: list[Token]) -> Iterator[str]:
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "inline" and before:
            is_heading = before.type == "heading_open"
            line = "".join(_inline(token.children or [], bold=is_heading or before.tag == "th"))
            if before.tag in ("td", "th"):
                yield line + "    "
            elif line.strip():
                yield f'<span size="{HEADING_SIZES.get(before.tag, "100%")}">{line}</span>\n'
        elif token.type == "list_item_open":
            bullet = f"{token.info}." if token.info else "•"
            yield span(f"{'  ' * token.level}{bullet} ", FAINT_INK)
        elif token.type in ("fence", "code_block"):
            yield _code(token.content[:1000]) + GAP
        elif token.type == "tr_close":
            yield "\n"
        if token.nesting < 0 and token.level == 0:
            yield GAP


def _inline(tokens: list[Token], *, bold: bool) -> Iterator[str]:
    inside: set[str] = set()
    for token in tokens:
        if token.nesting:
            inside ^= {token.tag}
        elif token.type == "code_inline":
            yield _code(token.content)
        elif token.type in ("softbreak", "hardbreak"):
            yield " " if token.type == "softbreak" else "\n"
        else:
            colour = FAINT_INK if token.type == "image" else LINK_COLOUR if "a" in inside else INK
            markup = span(token.content, colour, bold=bold or "strong" in inside)
            yield f"<i>{markup}</i>" if "em" in inside else markup


def _code(text: str) -> str:
    return f'<span face="{MONO}" size="88%" background="#eff1f3">{span(text)}</span>'
