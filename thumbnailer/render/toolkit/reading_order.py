"""Puts a page's lines in reading order: by where they are, and where that is open, as they came."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from .letters import Box, around
from .text_lines import Line, is_right_to_left

# A line goes on from the one before if it is at most this many of its own heights below it.
BLOCK_GAP = 2.5
# Columns of prose have at least this many lines of this many letters, which mostly fill them.
PROSE_LINES, PROSE_LETTERS, PROSE_FILL = 3, 20, 0.75


class Block(NamedTuple):
    """Lines that came one after another, and lie one under another."""

    number: int
    box: Box
    lines: list[Line]
    line_height: float


def in_reading_order(lines: Sequence[Line]) -> Iterator[Line]:
    if not lines:
        return
    weights = Counter[int]()
    for line in lines:
        weights[line.turns] += len(line.text)
    [(turns, _)] = weights.most_common(1)
    is_mirrored = is_right_to_left("".join(line.text for line in lines))
    pending = [_blocks(lines, turns, is_mirrored)]
    while pending:
        blocks = pending.pop()
        if len(parts := _cut(blocks)) > 1:
            pending += reversed(parts)
        else:
            for block in sorted(blocks, key=lambda block: block.number):
                yield from block.lines


def _upright(box: Box, turns: int, is_mirrored: bool) -> Box:
    """Where the box would be on a page that is read from its top left."""
    for _ in range(turns):
        box = box[1], -box[2], box[3], -box[0]
    return (-box[2], box[1], -box[0], box[3]) if is_mirrored else box


def _blocks(lines: Sequence[Line], turns: int, is_mirrored: bool) -> list[Block]:
    blocks: list[Block] = []
    last: Box = (0, 0, 0, 0)
    for line in lines:
        left, top, right, bottom = box = _upright(line.box, turns, is_mirrored)
        own = blocks[-1].box if blocks else last
        is_below = last[1] + (bottom - top) / 2 < top < last[3] + BLOCK_GAP * (bottom - top)
        if is_below and left < last[2] and last[0] < right and blocks:
            blocks[-1].lines.append(line)
            blocks[-1] = blocks[-1]._replace(box=around([own, box]))
        else:
            blocks.append(Block(len(blocks), box, [line], bottom - top))
        last = box
    return blocks


def _cut(blocks: list[Block]) -> list[list[Block]]:
    """Cut them into columns or bands, along blank space."""
    if len(blocks) == 1:
        return [blocks]
    (columns, _), (bands, gaps) = _strips(blocks, 0), _strips(blocks, 1)
    if len(columns) > 1 and (len(bands) == 1 or all(map(_is_prose, columns))):
        return columns
    for strips in columns, bands:
        parts = _joined(strips, _came_in_order(strips))
        # Lines that are written across two columns also come in the order of their bands.
        is_doubtful = strips is bands and len(parts) > 2 * PROSE_LINES
        if len(parts) > 1 and not is_doubtful:
            return parts
    return _joined(bands, [gap >= 0.8 * max(gaps) for gap in gaps])


def _strips(blocks: list[Block], axis: int) -> tuple[list[list[Block]], list[float]]:
    """The groups that blank space parts along this axis, and how wide each space is."""
    strips: list[list[Block]] = []
    gaps, end = [], 0.0
    for block in sorted(blocks, key=lambda block: block.box[axis]):
        start, stop = block.box[axis], block.box[axis + 2]
        # Lines that are set close overlap a little.
        slack = block.line_height / 4 * axis
        if not strips or start + slack >= end:
            gaps += [start + slack - end] * bool(strips)
            strips.append([])
            end = stop
        strips[-1].append(block)
        end = max(end, stop)
    return strips, gaps


def _came_in_order(strips: list[list[Block]]) -> list[bool]:
    """For each space, whether the engine gave the strip before it first."""
    return [
        max(block.number for block in before) < min(block.number for block in after)
        for before, after in pairwise(strips)
    ]


def _joined(strips: list[list[Block]], is_cut: list[bool]) -> list[list[Block]]:
    parts = [list(strips[0])]
    for strip, cuts in zip(strips[1:], is_cut, strict=True):
        if cuts:
            parts.append([])
        parts[-1] += strip
    return parts


def _is_prose(column: list[Block]) -> bool:
    lengths = [len(line.text) for block in column for line in block.lines]
    least = max(PROSE_LETTERS, PROSE_FILL * max(lengths))
    # A table's cells are blocks of a few lines each.
    is_of_cells = len(column) > 1 and 1 < median(len(block.lines) for block in column) < 8
    return len(lengths) >= PROSE_LINES and median(lengths) >= least and not is_of_cells
