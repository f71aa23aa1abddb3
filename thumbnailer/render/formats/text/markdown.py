"""Markdown as Pango markup for its thumbnail, and as a web page for its pages."""

import re
from collections.abc import Iterator

from lxml import etree
from markdown_it.token import Token

from ...toolkit.markdown import PARSER
from ...toolkit.paper import FAINT_INK, INK, MONO, SANS, printable, span
from ...toolkit.web_page import WebPage

MARKDOWN = (".md", ".markdown", ".mdx")
HEADING_SIZES = {"h1": "170%", "h2": "135%"}
LINK_COLOUR = "#0550ae"
GAP = '<span size="45%">\n</span>'
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n(?=.*\S)", re.DOTALL)
MAX_BLOCKS = 120
MAX_BLOCK_CHARACTERS = 3000
UNSEEN_TAGS = ("script", "style", "head", "template", etree.Comment)
BLOCK_TAGS = ("p", "div", "br", "li", "tr", "summary", "h1", "h2", "h3", "h4", "h5", "h6")
HTML_PARSER = etree.HTMLParser(huge_tree=True)
STYLE = f"""<!doctype html><style>
body {{ margin: 16px 44px; color: {INK}; font: 16px/1.5 {SANS}; overflow-wrap: break-word }}
h1, h2, h3 {{ line-height: 1.25 }} a {{ color: {LINK_COLOUR} }} img {{ max-width: 100% }}
code, pre {{ font: 14px/1.45 {MONO}; background: #eff1f3 }}
pre {{ padding: 10px 14px; white-space: pre-wrap; overflow-wrap: anywhere }}
blockquote {{ margin: 0; padding-left: 16px; border-left: 4px solid #d7dce3 }}
table {{ border-collapse: collapse }} td, th {{ padding: 4px 10px; border: 1px solid #d7dce3 }}
</style>"""


def to_web_page(text: str) -> WebPage | None:
    """Return None if it shows no text, as with only rules or link targets."""
    root = etree.HTML(f"<body>{PARSER.render(FRONT_MATTER.sub('', printable(text)))}", HTML_PARSER)
    etree.strip_elements(root, *UNSEEN_TAGS, with_tail=False)
    for folded in root.iter("details"):
        folded.set("open", "")
    if not any(piece.strip() for piece in root.itertext()):
        return None
    return WebPage(STYLE + etree.tostring(root, method="html", encoding="unicode"))


def to_markup(text: str) -> str:
    """Of raw HTML only the words show."""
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
