"""A workbook's table of strings, which its cells refer to by number."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from ....errors import ErrorCode, RenderError
from ....toolkit.xml import integer
from ....toolkit.xml_stream import outermost_elements, parse_fragment, qualified, start_tag
from ..package import Package

NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
TAG = re.compile(rb"<!\[CDATA\[|\]\]>|<[^>]*>")


def text_in(source: bytes) -> bytes:
    return TAG.sub(b"", source)


class SharedStrings:
    """The table is read only as far as it is needed, and only once."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._part = next(iter(package.related(package.main, "sharedStrings")), "")
        self._sources: list[bytes] = []
        self._texts: dict[bytes, bytes] = {}
        self._unread = self._read()
        self._is_sound = False

    def text(self, reference: bytes) -> bytes:
        """Return the text for a cell's value, as the XML spells it."""
        if (text := self._texts.get(reference)) is None:
            text = self._texts[reference] = text_in(self._source(integer(reference, -1)))
        return text

    def keep_only_those_of(self, sheets: Iterable[etree._Element], excerpt: Package) -> None:
        """Renumber the strings that these sheets use, and give `excerpt` a table of only those."""
        numbers: dict[int, int] = {}
        for sheet in sheets:
            for value in sheet.iterfind("{*}sheetData/{*}row/{*}c[@t='s']/{*}v"):
                if value.text:
                    value.text = str(numbers.setdefault(integer(value.text, -1), len(numbers)))
        sources = [self._source(number) for number in numbers]
        if self._part:
            with self._package.open_xml(self._part) as stream:
                root = start_tag(stream)
            blank = b"<%s/>" % qualified(root, "si")
            table = etree.Element(f"{{{NAMESPACE}}}sst", nsmap={None: NAMESPACE})
            table.extend(parse_fragment(b"".join(source or blank for source in sources), root))
            excerpt.write(self._part, table)

    def _source(self, number: int) -> bytes:
        if not self._part:
            raise RenderError(ErrorCode.CORRUPT, "The workbook's text is missing.")
        while number >= len(self._sources) and (source := next(self._unread, None)):
            self._sources.append(source)
        if 0 <= number < len(self._sources):
            return self._sources[number]
        if not self._is_sound:
            self._package.xml(self._part)  # This raises if the string was lost to damage.
            self._is_sound = True
        return b""

    def _read(self) -> Iterator[bytes]:
        with self._package.open_xml(self._part) as stream:
            tag = qualified(start_tag(stream), "si")
        with self._package.open_xml(self._part) as stream:
            yield from outermost_elements(stream, tag)
