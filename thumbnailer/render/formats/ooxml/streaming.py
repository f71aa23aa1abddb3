"""Reads the start of a large XML part as a tree, and finds things further on without parsing."""

import re
from collections.abc import Iterator
from typing import IO

from lxml import etree

from ...toolkit.xml import parse_xml

PARSE_CHUNK = 2**14
SCAN_CHUNK = 2**18
LONGEST_TAG = 256


class Reader:
    """Yields elements of the given names as they close. Stop early, then `cut_after` one."""

    def __init__(self, stream: IO[bytes], *names: str) -> None:
        self._stream = stream
        tags = [f"{{*}}{name}" for name in names]
        self._parser = etree.XMLPullParser(("end",), tag=tags, resolve_entities=False)
        self.root: etree._Element

    def __iter__(self) -> Iterator[etree._Element]:
        while chunk := self._stream.read(PARSE_CHUNK):
            self._parser.feed(chunk)
            for _, element in self._parser.read_events():
                yield element
        self.root = self._parser.close()

    def cut_after(self, element: etree._Element) -> None:
        """Make `root` the document as if it ended here. Reading cannot go on."""
        for kept in element, *element.iterancestors():
            if (parent := kept.getparent()) is not None:
                del parent[parent.index(kept) + 1 :]
        self.root = element.getroottree().getroot()


def qualified(element: etree._Element, name: str) -> bytes:
    """How a tag is spelled in the namespace of `element`."""
    return f"{element.prefix}:{name}".encode() if element.prefix else name.encode()


def chunks_from(stream: IO[bytes], marker: bytes) -> Iterator[bytes]:
    """Yield the stream from the first occurrence of `marker` on."""
    window = b""
    while chunk := stream.read(SCAN_CHUNK):
        window = window[-len(marker) :] + chunk
        if (start := window.find(marker)) >= 0:
            yield window[start:]
            yield from iter(lambda: stream.read(SCAN_CHUNK), b"")


def outermost_elements(stream: IO[bytes], tag: bytes) -> Iterator[bytes]:
    """Yield the source of each `tag` element that is not inside another."""
    boundary = re.compile(rb"<(/?)%s(?:\s[^>]*?)?(/?)>" % re.escape(tag))
    window, position, start, depth = b"", 0, 0, 0
    while chunk := stream.read(SCAN_CHUNK):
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


def parse_fragment(fragment: bytes, root: etree._Element) -> list[etree._Element]:
    """Parse elements lifted out of the document that `root` came from."""
    wrapper = etree.Element("fragment", nsmap=root.nsmap)
    wrapper.text = "-"
    opening = etree.tostring(wrapper).removesuffix(b"-</fragment>")
    return list(parse_xml(opening + fragment + b"</fragment>"))
