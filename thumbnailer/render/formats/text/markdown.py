"""Markdown as Pango markup. Of its raw HTML only the words show, and nothing is fetched."""

import re
from collections.abc import Iterator

from lxml import etree
from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...toolkit.paper import FAINT_INK, INK, MONO, printable, span

HEADING_SIZES = {"h1": "170%", "h2": "135%"}
LINK_COLOUR = "#0550ae"
GAP = '<span size="45%">\n</span>'
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n(?=.*\S)", re.DOTALL)
MAX_BLOCKS = 120
MAX_BLOCK_CHARACTERS = 3000
PARSER = MarkdownIt("commonmark").enable("table")
UNSEEN_TAGS = ("script", "style", "head", "template", etree.Comment)
BLOCK_TAGS = ("p", "div", "br", "li", "tr", "summary", "h1", "h2", "h3", "h4", "h5", "h6")


def to_markup(text: str) -> str:
    tokens = PARSER.parse(FRONT_MATTER.sub("", text))[: MAX_BLOCKS * 3]
    markup = ""
    for block in _blocks(tokens):
        if len(markup := markup + block) > 8 * MAX_BLOCK_CHARACTERS:
            break
    has_html = any(
        piece.type.startswith("html")
        for token in tokens
        for piece in [token, *(token.children or [])]
    )
    # If the Markdown shows no text, as with only rules or link targets, we show its source.
    return (
        markup
        if has_html or re.search(r">\s*[^<\s]", markup)
        else span(text[:MAX_BLOCK_CHARACTERS])
    )


def _blocks(tokens: list[Token]) -> Iterator[str]:
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "inline" and before:
            is_heading = before.type == "heading_open"
            line = "".join(_inline(token.children or [], bold=is_heading or before.tag == "th"))
            if before.tag in ("td", "th"):
                yield line + "    "
            elif line.strip():
                yield _line(line, before.tag)
        elif token.type == "html_block":
            yield from _html_block(token.content)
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
        elif token.type == "html_inline":
            yield "\n" if re.match(r"<br\b", token.content, re.IGNORECASE) else ""
        elif token.type in ("softbreak", "hardbreak"):
            yield " " if token.type == "softbreak" else "\n"
        else:
            colour = FAINT_INK if token.type == "image" else LINK_COLOUR if "a" in inside else INK
            markup = span(
                printable(token.content[:MAX_BLOCK_CHARACTERS]),
                colour,
                bold=bold or "strong" in inside,
            )
            yield f"<i>{markup}</i>" if "em" in inside else markup


def _html_block(source: str) -> Iterator[str]:
    root = etree.HTML(f"<body>{source}")
    etree.strip_elements(root, *UNSEEN_TAGS, with_tail=False)
    words, tag = "", "p"
    for event, element in etree.iterwalk(root, ("start", "end")):
        if element.tag in BLOCK_TAGS or element is root:
            if line := " ".join(printable(words).split())[:MAX_BLOCK_CHARACTERS]:
                yield _line(span(line, bold=tag.startswith("h")), tag) + GAP
            words, tag = "", str(element.tag) if event == "start" else "p"
        words += (element.text if event == "start" else element.tail) or ""


def _line(markup: str, tag: str) -> str:
    return f'<span size="{HEADING_SIZES.get(tag, "100%")}">{markup}</span>\n'


def _code(text: str) -> str:
    return f'<span face="{MONO}" size="88%" background="#eff1f3">{span(text)}</span>'
