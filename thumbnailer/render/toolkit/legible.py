"""Decides from the pixels which of an engine's letters can be read on the page.

A letter can be read if the page looks different without it. That is not so for one that is covered,
clipped, off the page, or of its background's colour, whatever the format.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from PIL import Image, ImageChops

from .letters import Box, Letter, around, overlap

# A pixel counts as a letter's ink if the letter changes it by more than this many levels.
CONTRAST = 20
IS_INK = [255 * (level > CONTRAST) for level in range(256)] * 3
# In a picture of 1024 px. Type that is any smaller cannot be read at our largest size either.
LEAST_HEIGHT = 3
# A letter's ink must reach over this share of its box, or only its edge shows.
LEAST_SPAN = 0.55
# Two letters that share this much of the smaller one could be taken for each other.
MOST_OVERLAP = 0.35
# Each layer costs a render. Text that lies under still more is left out.
MAX_LAYERS = 6
CELL = 24
# On a scan, ink differs this much from the paper, and this share of a word's box is paper.
SCAN_CONTRAST, LEAST_PAPER = 60, 0.25


class Ink:
    """Where two images differ. Each row is an integer with a bit for each pixel."""

    def __init__(self, page: Image.Image, bare: Image.Image) -> None:
        changed = ImageChops.difference(page, bare).point(IS_INK).convert("L")
        bits = changed.point([0] + [255] * 255, "1").tobytes("raw", "1;R")
        step = len(bits) // page.height
        self._rows = [
            int.from_bytes(bits[start : start + step], "little")
            for start in range(0, len(bits), step)
        ]

    def shows(self, letter: Letter) -> bool:
        left, top, right, bottom = letter.ink
        if right <= 0 or bottom <= 0:
            return False
        first = max(0, int(left))
        mask = (1 << min(math.ceil(right) - first, 4096)) - 1
        columns, inked = 0, []
        for index, row in enumerate(self._rows[max(0, int(top)) : math.ceil(bottom)]):
            if bits := row >> first & mask:
                columns |= bits
                inked.append(index)
        if not inked:
            return False
        if letter.is_rough:
            rows = sum(1 << index for index in inked)
            along, length = (rows, bottom - top) if letter.is_sideways else (columns, right - left)
            return _has_no_hole(along, length, letter)
        width = columns.bit_length() - (columns & -columns).bit_length() + 1
        # Two pixels may be lost to rounding and to faint edges.
        return (
            width >= LEAST_SPAN * (right - left - 2)
            and inked[-1] - inked[0] + 1 >= LEAST_SPAN * (bottom - top - 2)
            and max(columns.bit_count() / (right - left), len(inked) / (bottom - top)) >= 0.4
        )


def _has_no_hole(inked: int, length: float, letter: Letter) -> bool:
    """We cannot tell which letters of a rough stretch are covered, so none of it may be."""
    spaces = max((len(list(run)) for each, run in groupby(letter.text) if each == " "), default=0)
    hole = "0" * math.ceil((1.2 + spaces) * letter.size)
    return hole not in f"{inked:0{min(math.ceil(length), 4096)}b}"


def layers_of(letters: Sequence[Letter]) -> list[set[int]]:
    """Sort the runs into layers within which no letter lies on another.

    A secret under a black box with a label on it would otherwise be credited with the label's ink.
    """
    rivals = _rivals(letters)
    layers: list[set[int]] = [{letter.run for letter in letters} - rivals.keys()]
    for run, its_rivals in rivals.items():
        layer = next((each for each in layers if each.isdisjoint(its_rivals)), None)
        if layer is None:
            layers.append(layer := set())
        layer.add(run)
    return layers[:MAX_LAYERS]


def _rivals(letters: Sequence[Letter]) -> dict[int, set[int]]:
    rivals, cells = defaultdict[int, set[int]](set), defaultdict[object, list[Letter]](list)
    for letter in _in_runs_that_touch(letters):
        left, top, right, bottom = letter.ink
        for cell in _cells(letter.ink):
            for other in cells[cell]:
                ink = other.ink
                touches = ink[0] < right and left < ink[2] and ink[1] < bottom and top < ink[3]
                # The same letter twice is a way to make it bold, and gives nothing away.
                is_other = touches and other.run != letter.run and other.text != letter.text
                if is_other and overlap(letter.ink, ink) > MOST_OVERLAP:
                    rivals[letter.run].add(other.run)
                    rivals[other.run].add(letter.run)
            cells[cell].append(letter)
    return rivals


def _in_runs_that_touch(letters: Sequence[Letter]) -> Iterator[Letter]:
    """On most pages there are few, which saves comparing all their letters."""
    runs = []
    for _, group in groupby(letters, lambda letter: letter.run):
        own = list(group)
        left, top, right, bottom = around(each.ink for each in own)
        runs.append((top, bottom, left, right, own))
    runs.sort(key=lambda run: run[0])
    touching = set()
    for index, (_, bottom, left, right, _) in enumerate(runs):
        for other in range(index + 1, len(runs)):
            if runs[other][0] >= bottom:
                break
            if runs[other][2] < right and left < runs[other][3]:
                touching |= {index, other}
    return (letter for index in touching for letter in runs[index][4])


def _cells(box: Box) -> list[tuple[int, int]]:
    left, top, right, bottom = (int(min(max(edge, 0), 2048)) // CELL for edge in box)
    return [(x, y) for x in range(left, right + 1) for y in range(top, bottom + 1)]


def is_on_scanned_ink(word: Sequence[Letter], bare: Image.Image) -> bool:
    """Whether the picture under a scan's invisible word has strokes on paper, all along it."""
    left, top, right, bottom = map(round, around(letter.box for letter in word))
    if not (0 <= left < right <= bare.width and 0 <= top < bottom <= bare.height):
        return False
    area = bare.crop((left, top, right, bottom)).convert("L")
    area = area.transpose(Image.Transpose.ROTATE_90) if word[0].is_sideways else area
    counts = area.histogram()
    levels = [level for level, count in enumerate(counts) if count]
    paper = max(sum(counts[levels[0] :][:30]), sum(counts[: levels[-1] + 1][-30:]))
    # Only the middle counts, since the edge of a black box has contrast too.
    top, step = area.height * 3 // 10, area.width / max(1, round(area.width / area.height))
    edges = [round(index * step) for index in range(round(area.width / step) + 1)]
    contrasts = []
    for left, right in pairwise(edges):
        cell = area.crop((left, top, right, area.height - top)).tobytes()
        contrasts.append(max(cell) - min(cell) >= SCAN_CONTRAST)
    return paper >= LEAST_PAPER * sum(counts) and sum(contrasts) >= 0.7 * len(contrasts)
