"""The addresses of a sheet's cells."""

import re
from functools import lru_cache
from typing import NamedTuple

MAX_ROW, MAX_COLUMN = 2**20, 2**14
ADDRESS = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    def overlap(self, other: "Area") -> "Area | None":
        top, left = max(self.top, other.top), max(self.left, other.left)
        bottom, right = min(self.bottom, other.bottom), min(self.right, other.right)
        return Area(top, left, bottom, right) if top <= bottom and left <= right else None


def position(address: str) -> tuple[int, int]:
    """Return the row and column of an address such as `B7`, counted from 1."""
    found = ADDRESS.match(address.upper())
    return (int(found[2]), column_number(found[1])) if found else (1, 1)


def area_of(reference: str) -> Area:
    """Return the corners of a range such as `B7:D9`, or of one cell."""
    first, _, last = reference.partition(":")
    return Area(*position(first), *position(last or first))


def address(row: int, column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"


@lru_cache(maxsize=2**14)
def column_number(letters: str) -> int:
    return sum(
        26**place * (ord(letter) - ord("A") + 1) for place, letter in enumerate(reversed(letters))
    )
