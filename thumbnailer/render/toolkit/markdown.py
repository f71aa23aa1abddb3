"""Reads Markdown, for text files and for a notebook's cells."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

# A browser would take all that follows one of these as its content, and show none of it.
SWALLOWING_TAG = re.compile(
    r"<(iframe|noembed|noframes|script|select|style|template|textarea|title)(?![\w-])", re.I
)
END_TAG = re.compile(r"</(\w+)")


def _show_unclosed_tags(state: StateCore) -> None:
    """People write "the <title> tag" in a sentence. If its block does not close it, it is text."""
    for block in state.tokens:
        raw = [token for token in block.children or [block] if token.type.startswith("html")]
        closed = {name.lower() for token in raw for name in END_TAG.findall(token.content)}
        for token in raw:
            token.content = _escaped(token.content, closed)


def _escaped(markup: str, closed: set[str]) -> str:
    return SWALLOWING_TAG.sub(
        lambda tag: tag[0] if tag[1].lower() in closed else f"&lt;{tag[1]}", markup
    )


PARSER = MarkdownIt("commonmark").enable("table")
PARSER.core.ruler.push("unclosed tags", _show_unclosed_tags)
