"""Compares the text that a page should have with what an engine drew."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ...messages import MAX_DRAWN_TEXT
from ...toolkit.damage import decoding
from ...toolkit.input_file import InputFile

# Texts are compared in overlapping pieces of this many letters, which do not depend on where the
# lines break or in what order they are drawn.
PIECE = 3
# Substitute fonts may push a few lines to the next page. That is not a loss.
LEAST_LOST_SHARE = 0.3
LEAST_LOST_PIECES = 20
MOST_RESPELLED_SHARE = 0.05


class PageText:
    """The text that a page should have."""

    def __init__(self, texts: Iterable[str]) -> None:
        words = (word for text in texts for word in text.casefold().split())
        self._pieces = [piece for word in words for piece in _pieces(word) if piece.isalnum()]

    def is_all_in(self, drawn: str) -> bool:
        """Two engines spell a few things differently, such as ligatures and bullets."""
        allowed = min(LEAST_LOST_PIECES, MOST_RESPELLED_SHARE * len(self._pieces))
        return _count_missing(self._pieces, drawn) <= allowed

    def lost_share(self, drawn: str) -> float:
        """The share of the text that is not in `drawn`, or 0 if that is too little to matter."""
        lost = _count_missing(self._pieces, drawn)
        # The page counts its text in UTF-16, and reports only the start of a very long one.
        is_cut_short = len(drawn.encode("utf-16-le", "replace")) // 2 >= MAX_DRAWN_TEXT
        if is_cut_short or lost < max(LEAST_LOST_PIECES, LEAST_LOST_SHARE * len(self._pieces)):
            return 0
        return lost / len(self._pieces)

    def lacks_only_end(self, drawn: str) -> bool:
        start = self._pieces[: len(self._pieces) - _count_missing(self._pieces, drawn)]
        return _count_missing(start, drawn) < LEAST_LOST_SHARE * len(start)


def text_of_pdf(pdf: InputFile) -> str:
    import pypdf  # Few documents need this library, and it is slow to import.

    with decoding():
        return pypdf.PdfReader(pdf.rewound()).pages[0].extract_text()


def _count_missing(pieces: list[str], drawn: str) -> int:
    return (Counter(pieces) - Counter(_pieces("".join(drawn.casefold().split())))).total()


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + PIECE] for start in range(len(text) - PIECE + 1))
