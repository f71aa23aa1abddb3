"""The text that Word had on a document's first page, to check what an engine drew.

Word marks where its pages broke when it saves. The engines say nothing of what they leave out.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from lxml import etree

from ...messages import MAX_DRAWN_TEXT
from ...toolkit.damage import DAMAGE
from ...toolkit.input_file import InputFile
from ...toolkit.xml import attribute, integer, is_on, local_name
from ..ooxml.package import Package
from ..ooxml.streaming import SCAN_CHUNK

# Texts are compared in overlapping pieces of this many letters, which do not depend on where the
# lines break or in what order they are drawn.
PIECE = 3
# Substitute fonts may push a few lines to the next page. That is not a loss.
LEAST_LOST_SHARE = 0.3
LEAST_LOST_PIECES = 20
MANY_EMPTY_PARAGRAPHS = 5
SAME_PAGE = ("continuous", "nextColumn")


class FirstPageText:
    def __init__(self, root: etree._Element, *, is_only_page: bool) -> None:
        """Nothing is expected of a document of several pages that has no mark."""
        is_known = is_only_page or root.find(".//{*}lastRenderedPageBreak") is not None
        texts = list(before_first_break(root)) if is_known else []
        self._last_text = texts[-1:]
        words = (word for text in texts for word in (text.text or "").casefold().split())
        self._pieces = [piece for word in words for piece in _pieces(word) if piece.isalnum()]

    def lost_share(self, drawn: str) -> float:
        """The share of the text that is not in `drawn`, or 0 if that is too little to matter."""
        lost = _count_missing(self._pieces, drawn)
        # The page counts its text in UTF-16, and reports only the start of a very long one.
        is_cut_short = len(drawn.encode("utf-16-le", "replace")) // 2 >= MAX_DRAWN_TEXT
        if is_cut_short or lost < max(LEAST_LOST_PIECES, LEAST_LOST_SHARE * len(self._pieces)):
            return 0
        return lost / len(self._pieces)

    @property
    def is_spaced_out(self) -> bool:
        """Whether empty paragraphs may fill the page, as they do on many title pages."""
        empty = "count(preceding::*[local-name() = 'p'][not(.//*[local-name() = 't'])])"
        return any(text.xpath(f"{empty} >= {MANY_EMPTY_PARAGRAPHS}") for text in self._last_text)

    def lacks_only_end(self, drawn: str) -> bool:
        start = self._pieces[: len(self._pieces) - _count_missing(self._pieces, drawn)]
        return _count_missing(start, drawn) < LEAST_LOST_SHARE * len(start)


def has_unmarked_breaks(file: InputFile) -> bool:
    """Whether Word counted more pages than it marked. It cannot mark an empty paragraph."""
    package, marks = Package(file, "docx"), 0
    with package.open_xml(package.main) as stream:
        while chunk := stream.read(SCAN_CHUNK):
            marks += chunk.count(b"lastRenderedPageBreak")
    with suppress(*DAMAGE):
        for part in package.related("", "extended-properties"):
            return integer(package.xml(part).findtext("{*}Pages")) > marks + 1
    return False


def before_first_break(root: etree._Element) -> Iterator[etree._Element]:
    """Yield the elements of text, up to the first page break that is marked or asked for."""
    has_begun, section_end = False, None
    names = ("t", "br", "lastRenderedPageBreak", "pageBreakBefore", "sectPr")
    namespace = etree.QName(root).namespace
    for element in root.iter(*(f"{{{namespace}}}{name}" for name in names)):
        name = local_name(element)
        if section_end is not None and section_end not in element.iterancestors():
            return
        if name == "t":
            # A fallback repeats the text box that comes before it.
            if next(element.iterancestors("{*}Fallback"), None) is None:
                has_begun = True
                yield element
        elif name == "sectPr":
            if section_end is None and _starts_a_page(element):
                section_end = next(element.iterancestors("{*}p"), element)
        elif name == "pageBreakBefore":
            if has_begun and is_on(element):
                return
        elif name != "br" or attribute(element, "type") == "page":
            return


def _starts_a_page(section: etree._Element) -> bool:
    """Whether a page ends with this section. It is the next section that says so."""
    sections = list(section.getroottree().iter("{*}sectPr"))
    for following in sections[sections.index(section) + 1 :][:1]:
        return not any(
            attribute(kind, "val") in SAME_PAGE for kind in following.iterfind("{*}type")
        )
    return True


def _count_missing(pieces: list[str], drawn: str) -> int:
    return (Counter(pieces) - Counter(_pieces("".join(drawn.casefold().split())))).total()


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + PIECE] for start in range(len(text) - PIECE + 1))
