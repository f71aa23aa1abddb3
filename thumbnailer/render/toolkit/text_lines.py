"""Joins letters into lines. An engine gives the letters of a line one after another."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from .letters import Box, Letter, around

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
EAST_ASIAN = re.compile("[\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef]")
# These are shares of the line's height.
WORD_GAP, COLUMN_GAP = 0.16, 1.4


class Line(NamedTuple):
    text: str
    box: Box
    turns: int
    """How many quarter turns clockwise it is from upright. Writing that goes down counts as one."""


def lines_of(letters: Iterable[Letter]) -> Iterator[Line]:
    line: list[Letter] = []
    axis, start, end, is_mixed = 0, 0.0, 0.0, False
    for letter in letters:
        if len(line) == 1 and _is_written_down(line[0], letter):
            axis, start, end = 1, line[0].box[1], line[0].box[3]
        box = letter.box
        is_mixed = is_mixed or (letter.text >= "\u0590" and bool(RIGHT_TO_LEFT.search(letter.text)))
        if line:
            last = line[-1].box
            sizes = last[3 - axis] - last[1 - axis], box[3 - axis] - box[1 - axis]
            shared = min(last[3 - axis], box[3 - axis]) - max(last[1 - axis], box[1 - axis])
            gap = max(box[axis] - end, start - box[axis + 2])
            # Where directions mix, a run jumps over the words that it comes to later.
            is_near = gap < COLUMN_GAP * max(sizes) or (is_mixed and letter.run == line[-1].run)
            if is_near and shared > 0.4 * min(sizes) and max(sizes) < 3 * min(sizes):
                line.append(letter)
                start, end = min(start, box[axis]), max(end, box[axis + 2])
                continue
            yield _line(line, axis)
        line, axis = [letter], int(letter.is_sideways)
        start, end, is_mixed = box[axis], box[axis + 2], bool(RIGHT_TO_LEFT.search(letter.text))
    if line:
        yield _line(line, axis)


def _is_written_down(first: Letter, second: Letter) -> bool:
    """East Asian letters stay upright in a line that goes down."""
    (left, top, right, bottom), box = first.box, second.box
    is_under = (
        abs(box[0] - left) < 0.3 * (right - left) and top < box[1] < bottom + 0.1 * first.size
    )
    may_be = first.run == second.run or bool(EAST_ASIAN.match(first.text))
    return is_under and may_be and box[1] > top + 0.4 * first.size


def words_of(line: Sequence[Letter], axis: int = 0) -> Iterator[list[Letter]]:
    word: list[Letter] = []
    for letter in line:
        if word:
            last, box = word[-1].box, letter.box
            gap = max(box[axis] - last[axis + 2], last[axis] - box[axis + 2])
            # East Asian scripts have no spaces, and their letters are often set apart.
            least = 0.8 if EAST_ASIAN.match(letter.text) else WORD_GAP
            is_spaced = letter.run != word[-1].run and gap > least * letter.size
            if letter.follows_space or is_spaced or gap > letter.size:
                yield word
                word = []
        word.append(letter)
    if word:
        yield word


def _line(letters: list[Letter], axis: int) -> Line:
    box = around(letter.box for letter in letters)
    words = list(words_of(letters, axis))
    texts = ["".join([letter.text for letter in word]) for word in words]
    if not axis and RIGHT_TO_LEFT.search("".join(texts)):
        places = [min(letter.box[0] for letter in word) for word in words]
        from_left = [text for _, text in sorted(zip(places, texts, strict=True))]
        starts_at_right = places[0] == max(places) and is_right_to_left(texts[0])
        is_mirrored = starts_at_right or is_right_to_left("".join(texts))
        return Line(" ".join(_in_logical_order(from_left, is_mirrored)), box, 0)
    goes_back = letters[-1].box[axis + 2] <= letters[0].box[axis] + 1
    return Line(" ".join(texts), box, axis + 2 * goes_back)


def is_right_to_left(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def _in_logical_order(from_left: list[str], is_mirrored: bool) -> Iterator[str]:
    """Engines give such a line's words in either order, so we go by where they are."""

    def goes_the_other_way(word: str) -> bool:
        return any(map(str.isalpha, word)) and is_right_to_left(word) != is_mirrored

    for is_other, words in groupby(from_left[:: -1 if is_mirrored else 1], goes_the_other_way):
        yield from list(words)[:: -1 if is_other else 1]
