"""Puts the pictures, styles and frames that came with a web page inside it, as data URLs."""

import base64
import html
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from .plain_text import decode_labelled

MAX_INLINED_BYTES = 2**25
MAX_DEPTH = 3
MAX_ADDRESS_CHARACTERS = 2000

TAG = re.compile(r"""<([a-zA-Z][\w:]*+)\s(?:[^<>"']++|"[^"]*+"|'[^']*+')*+>""")
ATTRIBUTE = re.compile(r"""([\w:-]++)\s*=\s*("[^"]*+"|'[^']*+'|[^\s>]++)""")
LINK_ATTRIBUTES = ("src", "background", "poster")
TAGS_THAT_LOAD_HREF = ("link", "image")
BASE = re.compile(r"""<base\s[^<>]*?href\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,+\s|,*$|\s+([^,]*),?)")
STYLE_LINK = re.compile(
    r"""(url\(\s*|@import\s*(?=["']))"""
    r"""("[^"\n]*+"|'[^'\n]*+'|&quot;[^\n<>]*?&quot;|(?:\\.|[^\s"'()<>\\])++)""",
    re.IGNORECASE,
)
QUOTE = re.compile(r"""^(["']|&quot;)(.*)\1$""", re.DOTALL)
# This also finds each comment, plain text and attribute's value in which `<script` starts nothing.
# Beginning with one set of characters makes the search several times quicker.
SCRIPT = re.compile(
    r"""[<=](?:(?<==)(?:"(?![\s/>])[^"<]*+<[^"]*+"|'(?![\s/>])[^'<]*+<[^']*+')"""
    r"""|(?<=<)(?:!--.*?(?:-->|\Z)|(?P<tag>textarea|title|style)[\s>].*?(?:</(?P=tag)|\Z)"""
    r"""|(?P<script>script)(?=[\s/>])(?:[^>]*/>|.*?(?:</script\s*>|\Z))))""",
    re.IGNORECASE | re.DOTALL,
)


class Resource(NamedTuple):
    media_type: str
    content: bytes
    charset: str | None = None


def without_scripts(markup: str) -> str:
    """They never run, and they can be most of a saved page."""
    return SCRIPT.sub(lambda found: "" if found["script"] else found[0], markup)


class Inliner:
    def __init__(self, resources: Mapping[str, Resource]) -> None:
        self._resources = {_key(address): resource for address, resource in resources.items()}
        self._bytes_left = MAX_INLINED_BYTES

    def page(self, markup: str, address: str, depth: int = 0) -> str:
        if not self._resources and "srcset" not in markup:
            return markup
        if base := BASE.search(markup):
            address = _joined(address, html.unescape(QUOTE.sub(r"\2", base[1])))

        def inlined_attribute(attribute: re.Match[str], tag: str) -> str:
            name, link = attribute[1].lower(), html.unescape(QUOTE.sub(r"\2", attribute[2]))
            if name == "srcset":
                # A browser would choose a candidate that was not saved, and then show nothing.
                return f'srcset="{html.escape(self._candidates(link, address))}"'
            is_link = name in LINK_ATTRIBUTES or (
                name.endswith("href") and tag in TAGS_THAT_LOAD_HREF
            )
            url = is_link and self._data_url(link, address, depth)
            return f'{name}="{url}"' if url else attribute[0]

        def inlined_tag(tag: re.Match[str]) -> str:
            return ATTRIBUTE.sub(
                lambda attribute: inlined_attribute(attribute, tag[1].lower()), tag[0]
            )

        return TAG.sub(inlined_tag, self._styles(markup, address, depth))

    def _find(self, link: str, base: str) -> tuple[str, Resource] | None:
        """Return the full address that a link names, and the resource that was saved from it."""
        for address in _joined(base, link[:MAX_ADDRESS_CHARACTERS].strip()), link:
            if resource := self._resources.get(_key(address[:MAX_ADDRESS_CHARACTERS])):
                return address, resource
        return None

    def _styles(self, text: str, base: str, depth: int) -> str:
        def inlined(reference: re.Match[str]) -> str:
            quoted = QUOTE.match(reference[2])
            quote, link = quoted.groups() if quoted else ("", reference[2])
            url = self._data_url(re.sub(r"\\(\W)", r"\1", html.unescape(link)), base, depth)
            return f"{reference[1]}{quote}{url}{quote}" if url else reference[0]

        return STYLE_LINK.sub(inlined, text)

    def _candidates(self, srcset: str, base: str) -> str:
        kept = []
        for link, descriptor in CANDIDATE.findall(srcset):
            if (
                url := link
                if link.startswith("data:")
                else self._data_url(link, base, MAX_DEPTH - 1)
            ):
                kept.append(f"{url} {descriptor}")
        return ", ".join(kept)

    def _data_url(self, link: str, base: str, depth: int) -> str | None:
        if depth >= MAX_DEPTH or link.startswith("data:") or not (found := self._find(link, base)):
            return None
        address, (media_type, content, charset) = found
        if len(content) > self._bytes_left:
            return None
        self._bytes_left -= len(content)
        if media_type == "text/css":
            content = self._styles(content.decode("latin-1"), address, depth + 1).encode("latin-1")
        elif media_type == "text/html":
            markup = without_scripts(decode_labelled(content, charset))
            content = self.page(markup, self._page_address(address, found[1]), depth + 1).encode(
                "utf-8-sig", "replace"
            )
        media_type = re.sub(r"[^\w/+.-]", "", media_type, flags=re.ASCII)
        return f"data:{media_type};base64,{base64.b64encode(content).decode()}"

    def _page_address(self, address: str, page: Resource) -> str:
        """A frame is often named by its content id, but its own links start from its location."""
        known = (key for key, resource in self._resources.items() if resource is page)
        return next((key for key in known if not key.startswith("cid:")), address)


def _key(address: str) -> str:
    return unquote(address.partition("#")[0]).lower()


def _joined(base: str, link: str) -> str:
    try:
        return urljoin(base, link)
    except ValueError:
        return link
