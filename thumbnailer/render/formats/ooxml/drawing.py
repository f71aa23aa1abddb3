"""Gets the truest cover of a package, though the engine may fail on some of it."""

from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from lxml import etree
from pydantic import JsonValue

from ...errors import ErrorCode, RenderError
from ...toolkit.damage import DAMAGE
from ...toolkit.picture import Picture
from .excerpt import Excerpt
from .package import Package
from .repairs import repair

MAX_SALVAGE_DRAWS = 24
# No other reader would do better with these, or should try.
FINAL = (ErrorCode.ENCRYPTED, ErrorCode.EMPTY, ErrorCode.TOO_LARGE)


def draw_package(package: Package, script: str, **hints: JsonValue) -> Picture:
    excerpt = Excerpt(package, package.main, package.usual_main, repair)
    draw = partial(excerpt.draw, script, hints)
    try:
        picture = draw(set())
    except RenderError:
        if not (figures := excerpt.figures()):
            raise
        picture = _salvaged(draw, figures)
        package.lose("engine")
    return replace(picture, loss=package.loss or picture.loss)


def with_second_opinion(first: Callable[[], Picture], second: Callable[[], Picture]) -> Picture:
    """Ask LibreOffice about a file that the engine refuses, or draws only in part."""
    try:
        picture = first()
    except RenderError as error:
        # Where we found the damage ourselves, LibreOffice would draw the remains as if whole.
        if error.code in FINAL or not error.cause:
            raise
        with suppress(RenderError, *DAMAGE):
            if not (other := second()).is_flat:
                return other
        raise
    is_blank = picture.has_content and picture.is_flat
    if is_blank or (picture.loss and picture.loss.why == "engine"):
        with suppress(RenderError, *DAMAGE):
            if not (other := second()).is_flat:
                return replace(other, pages=picture.pages)
    return picture


def has_content(root: etree._Element) -> bool:
    """Whether a document or slide has any text, figure or imported fragment."""
    figures = root.iter("{*}drawing", "{*}pict", "{*}pic", "{*}graphicFrame", "{*}altChunk")
    texts = (each for each in root.iter("{*}t") if (each.text or "").strip())
    return any(True for _ in chain(figures, texts))


def _salvaged(draw: Callable[[Set[str]], Picture], figures: list[str]) -> Picture:
    """Draw with no pictures, charts or shapes, then put back, by halves, all that can be drawn."""
    omitted = set(figures)
    picture = draw(omitted)
    suspects, draws = [figures], 0
    while suspects and draws < MAX_SALVAGE_DRAWS:
        group = suspects.pop(0)
        if len(group) == 1:
            continue
        for half in group[: len(group) // 2], group[len(group) // 2 :]:
            draws += 1
            try:
                picture = draw(omitted - set(half))
                omitted -= set(half)
            except RenderError:
                suspects.append(half)
    return picture
