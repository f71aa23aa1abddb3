"""Encodes Evan Wallace's ThumbHash format: a few cosine terms of each colour channel."""

import math
from functools import cache
from operator import mul

from PIL import Image

# The image is sampled on a grid of this size, which is twice the finest detail that the format
# holds.
GRID = 14


def thumbhash(image: Image.Image) -> bytes:
    samples = image.resize((GRID, GRID), Image.Resampling.BOX).tobytes()
    bands = len(image.getbands())
    alpha = [value / 255 for value in samples[3::4]] if bands == 4 else [1.0] * GRID**2
    red, green, blue = (_over_average(samples[band::bands], alpha) for band in range(3))
    has_alpha = min(alpha) < 1

    longest, most = max(image.width, image.height), 5 if has_alpha else 7
    across, down = (max(1, _round(most * side / longest)) for side in (image.width, image.height))
    pixels = list(zip(red, green, blue, strict=True))
    channels = [
        _terms([(r + g + b) / 3 for r, g, b in pixels], max(3, across), max(3, down)),
        _terms([(r + g) / 2 - b for r, g, b in pixels], 3, 3),
        _terms([r - g for r, g, _ in pixels], 3, 3),
        *([_terms(alpha, 5, 5)] if has_alpha else []),
    ]
    means = [terms[0] for terms in channels]
    scales = [max(map(abs, terms[1:])) for terms in channels]

    is_landscape = image.width > image.height
    fields: list[tuple[float, int]] = [
        *((63 * means[0], 6), (31.5 + 31.5 * means[1], 6), (31.5 + 31.5 * means[2], 6)),
        *((31 * scales[0], 5), (has_alpha, 1), (down if is_landscape else across, 3)),
        *((63 * scales[1], 6), (63 * scales[2], 6), (is_landscape, 1)),
    ]
    if has_alpha:
        fields += [(15 * means[3], 4), (15 * scales[3], 4)]
    for terms, scale in zip(channels, scales, strict=True):
        fields += [(7.5 + 7.5 * term / (scale or 1), 4) for term in terms[1:]]

    packed = length = 0
    for value, bits in fields:
        packed |= _round(value) << length
        length += bits
    return packed.to_bytes(math.ceil(length / 8), "little")


def _over_average(channel: bytes, alpha: list[float]) -> list[float]:
    average = sum(map(mul, channel, alpha)) / (sum(alpha) or 1)
    return [
        (average + (value - average) * a) / 255 for value, a in zip(channel, alpha, strict=True)
    ]


def _terms(channel: list[float], across: int, down: int) -> list[float]:
    """The low-frequency triangle of the channel's cosine transform, mean first."""
    rows = [channel[start : start + GRID] for start in range(0, GRID**2, GRID)]
    by_row = [[sum(map(mul, row, _wave(x))) for row in rows] for x in range(across)]
    return [
        sum(map(mul, by_row[x], _wave(y))) / GRID**2
        for y in range(down)
        for x in range(across)
        if x * down < across * (down - y)
    ]


@cache
def _wave(frequency: int) -> list[float]:
    return [math.cos(math.pi * frequency * (index + 0.5) / GRID) for index in range(GRID)]


def _round(value: float) -> int:
    return math.floor(value + 0.5)
