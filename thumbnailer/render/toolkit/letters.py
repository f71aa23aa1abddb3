"""What an engine knows of a page's text: where it put each letter, seen or not."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

from PIL import Image

from ..messages import Letters, TextLeftOut

Box = tuple[float, float, float, float]
"""The left, top, right and bottom, in the pixels of the page's image."""


class Letter(NamedTuple):
    """engines/chromium/letters.js gives the fields in this order."""

    text: str
    run: int
    """An engine can leave out a run of letters, but no part of one."""
    box: Box
    """It is as high as the line, and as wide as the letter's advance."""
    ink: Box
    follows_space: bool = False
    is_sideways: bool = False
    is_rough: bool = False
    """It is a word or more, whose letters cannot be told apart. `ink` is then only its middle."""
    is_unpainted: bool = False
    """The engine paints nothing for it, as for the text that a scanner puts over its picture."""

    @property
    def size(self) -> float:
        left, top, right, bottom = self.box
        return right - left if self.is_sideways else bottom - top

    def moved_down(self, distance: float) -> "Letter":
        box, ink = ((a, b + distance, c, d + distance) for a, b, c, d in (self.box, self.ink))
        return self._replace(box=box, ink=ink)


class BarePage(NamedTuple):
    """A page's image without some or all of its text."""

    image: Image.Image
    letters: list[Letter]
    """In the engine's order. They are listed only if all the text was left out."""
    is_in_order: bool = False
    """That order is the one to read them in."""
    has_unlisted_text: bool = False


WithoutText = Callable[[TextLeftOut], BarePage]


def letters_from(facts: Letters) -> list[Letter]:
    return list(map(Letter._make, json.loads(facts)))


def overlap(one: Box, other: Box) -> float:
    """The share of the smaller box that lies in the other."""
    width = min(one[2], other[2]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[1], other[1])
    areas = ((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other))
    return width * height / max(min(areas), 1e-6) if width > 0 and height > 0 else 0


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
