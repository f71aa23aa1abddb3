"""Reads the start of a large XML part as a tree, and finds things further on without parsing."""

import re
from collections.abc import Iterator
from typing import IO

from lxml import etree

from .xml import parse_xml, parsing

START_CHUNK = 2**10
PARSE_CHUNK = 2**14
SCAN_CHUNK = 2**18
LONGEST_TAG = 256
COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)


class StreamingReader:
    """Yields elements of the given names as they end. To keep only the start, stop and call
    `cut_after`.
    """

    def __init__(self, stream: IO[bytes], *names: str) -> None:
        self._stream = stream
        tags = [f"{{*}}{name}" for name in names]
        self._parser = etree.XMLPullParser(
            ("end",), tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True
        )
        self.root: etree._Element

    def __iter__(self) -> Iterator[etree._Element]:
        with parsing():
            while chunk := self._stream.read(PARSE_CHUNK):
                self._parser.feed(chunk)
                for _, element in self._parser.read_events():
                    yield element
            self.root = self._parser.close()

    def cut_after(self, element: etree._Element) -> None:
        """Set `root` to the document as if it ended after this element. No more can be read
        afterwards.
        """
        for kept in element, *element.iterancestors():
            if (parent := kept.getparent()) is not None:
                del parent[parent.index(kept) + 1 :]
        self.root = element.getroottree().getroot()


def start_tag(stream: IO[bytes]) -> etree._Element:
    """Return the root with its attributes, reading little more than that."""
    parser = etree.XMLPullParser(("start",), resolve_entities=False)
    with parsing():
        while chunk := stream.read(START_CHUNK):
            parser.feed(chunk)
            for _, root in parser.read_events():
                return root
        return parser.close()


def qualified(element: etree._Element, name: str) -> bytes:
    """Return a tag as the file spells it, with the namespace prefix of `element`."""
    return f"{element.prefix}:{name}".encode() if element.prefix else name.encode()


def after_end_tag(stream: IO[bytes], tag: bytes) -> bytes | None:
    """Return all that follows the first end tag of this name."""
    end_tag, window = re.compile(rb"</%s\s*>" % re.escape(tag)), b""
    chunks = _without_comments(stream)
    for chunk in chunks:
        window = window[-LONGEST_TAG:] + chunk
        if tag in window and (found := end_tag.search(window)):
            return window[found.end() :] + b"".join(chunks)
    return None


def outermost_elements(stream: IO[bytes], tag: bytes) -> Iterator[bytes]:
    """Yield the source of each `tag` element that is not inside another."""
    boundary = re.compile(rb"<(/?)%s(?:\s[^>]*?)?(/?)>" % re.escape(tag))
    window, position, start, depth = b"", 0, 0, 0
    for chunk in _without_comments(stream):
        window += chunk
        for match in boundary.finditer(window, position) if tag in window else ():
            is_closing, is_empty = match.groups()
            start = start if depth else match.start()
            depth += -1 if is_closing else 0 if is_empty else 1
            position = match.end()
            if not depth:
                yield window[start:position]
        if not depth:
            window, position = window[max(position, len(window) - LONGEST_TAG) :], 0


def _without_comments(stream: IO[bytes]) -> Iterator[bytes]:
    held = b""
    while chunk := stream.read(SCAN_CHUNK):
        text = held + chunk
        # One byte is found many times sooner than four.
        if has_comment := b"!" in text and b"<!--" in text:
            text = COMMENT.sub(b"", text)
        # A comment, or even its opening `<!--`, may go on in the next chunk.
        cut = text.find(b"<!--") if has_comment and b"<!--" in text else max(0, len(text) - 3)
        yield text[:cut]
        held = text[cut:]
    yield held


def parse_fragment(fragment: bytes, root: etree._Element) -> list[etree._Element]:
    """Parse elements lifted out of the document that `root` came from."""
    wrapper = etree.Element("fragment", nsmap=root.nsmap)
    wrapper.text = "-"
    opening = etree.tostring(wrapper).removesuffix(b"-</fragment>")
    return list(parse_xml(opening + fragment + b"</fragment>"))
