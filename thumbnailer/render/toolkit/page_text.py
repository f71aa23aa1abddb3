"""A page's text: the lines that can be read on its image, in reading order."""

import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from PIL import Image

from ..messages import MAX_LETTERS, Encoded, EncodedFile, TextLine, TextOfPage
from .legible import LEAST_HEIGHT, Ink, is_on_scanned_ink, layers_of
from .letters import BarePage, Box, Letter, WithoutText, overlap
from .page_image import PageImage, on_white
from .paper import printable
from .reading_order import in_reading_order
from .text_lines import Line, lines_of, words_of

# Ligatures and the shaped forms of Arabic, which nobody would type to find a word.
DRAWN_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")


def encode_text(rendered: PageImage) -> Encoded:
    """The file is JSON, with the size of the image from which it was read."""
    start, (width, height) = time.perf_counter(), rendered.image.size
    page, without_text = on_white(rendered.image), rendered.without_text
    bare = without_text("all") if without_text else BarePage(page, [])
    found = list(lines_of(_legible_letters(page, bare, without_text))) if without_text else []
    lines, room = [], MAX_LETTERS
    for line in found if bare.is_in_order else in_reading_order(found):
        if text := _as_typed(line.text):
            if (room := room - len(text)) < 0:
                break
            lines.append(TextLine(text=text, box=_in_shares(line, width, height)))
    is_cut = room < 0 or len(bare.letters) >= MAX_LETTERS
    lacks_text = bare.has_unlisted_text or rendered.has_pictured_text
    is_incomplete = is_cut or lacks_text or bool(rendered.losses)
    payload = (
        TextOfPage(lines=lines, incomplete=is_incomplete)
        .model_dump_json(exclude_defaults=True)
        .encode()
    )
    return Encoded(
        payload=payload,
        files=[EncodedFile(width=width, height=height, length=len(payload))],
        format=rendered.format,
        engine=rendered.engine or "decoder",
        pages=rendered.pages,
        incomplete=is_incomplete,
        seconds=time.perf_counter() - start,
    )


def _legible_letters(page: Image.Image, bare: BarePage, without_text: WithoutText) -> list[Letter]:
    letters = [each for each in bare.letters if each.size >= LEAST_HEIGHT and _has_area(each)]
    painted = [letter for letter in letters if not letter.is_unpainted]
    layers = layers_of(painted)
    shown = set[int]()
    for layer in layers:
        ink = Ink(page, (bare if len(layers) == 1 else without_text(sorted(layer))).image)
        shown.update(id(each) for each in painted if each.run in layer and ink.shows(each))
    for _, run in groupby((each for each in letters if each.is_unpainted), lambda each: each.run):
        own = list(run)
        for word in words_of(own, own[0].is_sideways):
            shown.update(map(id, word) if is_on_scanned_ink(word, bare.image) else ())
    return _without_repeats([letter for letter in letters if id(letter) in shown])


def _has_area(letter: Letter) -> bool:
    return letter.ink[2] > letter.ink[0] and letter.ink[3] > letter.ink[1]


def _without_repeats(letters: Sequence[Letter]) -> list[Letter]:
    """Bold, outlined and shadowed text may be painted twice."""
    runs = [list(run) for _, run in groupby(letters, lambda letter: letter.run)]
    kept, seen = [], defaultdict[tuple[str, int], list[Box]](list)
    for run in reversed(runs):
        text, box = "".join([letter.text for letter in run]), run[0].box
        row = int(box[1] // 16)
        later = (other for near in (row - 1, row, row + 1) for other in seen[text, near])
        if not any(overlap(box, other) > 0.7 for other in later):
            seen[text, row].append(box)
            kept.append(run)
    return [letter for run in reversed(kept) for letter in run]


def _as_typed(text: str) -> str:
    text = DRAWN_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    return printable(text).replace("\n", " ").replace("\xad", "-").strip()


def _in_shares(line: Line, width: int, height: int) -> tuple[float, float, float, float]:
    sides = zip(line.box, (width, height) * 2, strict=True)
    left, top, right, bottom = (min(max(edge / side, 0), 1) for edge, side in sides)
    return round(left, 4), round(top, 4), round(right - left, 4), round(bottom - top, 4)
