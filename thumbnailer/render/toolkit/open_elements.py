"""Ends what a piece of HTML leaves open, so that it cannot hide the pieces that follow it."""

import re

from lxml import etree

PARSER = etree.HTMLParser(encoding="utf-8", huge_tree=True)
# This ends an open comment, tag or attribute. Anywhere else it is a comment of its own.
ENDING = "<!--'\"-->"
# A browser closes nothing at these tags, but our parser would stop reading.
IGNORED_TAG = re.compile(r"</(body|html)\s*>", re.IGNORECASE)


def closed(markup: str) -> str:
    """We only add to the markup, because our parser and a browser mend bad nesting differently."""
    parsed = f"<body>{IGNORED_TAG.sub('', markup)}{ENDING}".encode(errors="replace")
    element, end_tags = etree.HTML(parsed, PARSER)[-1], []
    while len(element) and isinstance((element := element[-1]).tag, str):
        end_tags.append(f"</{element.tag!s}>")
    return markup + ENDING + "".join(reversed(end_tags))
