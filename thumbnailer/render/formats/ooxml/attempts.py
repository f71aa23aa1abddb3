"""Gets the truest cover of a package, though the engine may fail on some of it."""

from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from lxml import etree
from pydantic import JsonValue

from ...errors import ErrorCode, RenderError
from ...toolkit.cover import Cover
from ...toolkit.damage import DAMAGE
from .excerpt import Excerpt
from .package import Package
from .repairs import repair

MAX_BISECTION_DRAWS = 24
# No other reader would do better with these, or should try.
FINAL = (ErrorCode.ENCRYPTED, ErrorCode.EMPTY, ErrorCode.TOO_LARGE)


def draw_package(package: Package, script: str, **hints: JsonValue) -> Cover:
    excerpt = Excerpt(package, package.main, package.usual_main, repair)
    draw = partial(excerpt.draw, script, hints)
    try:
        cover = draw(set())
    except RenderError:
        if not (figures := excerpt.figures()):
            raise
        cover = _bisect_figures(draw, figures)
        package.lose("engine")
    return replace(cover, loss=package.loss or cover.loss)


def with_fallback(first: Callable[[], Cover], second: Callable[[], Cover]) -> Cover:
    """Ask LibreOffice about a file that the engine refuses, or draws only in part."""
    try:
        cover = first()
    except RenderError as error:
        # Where we found the damage ourselves, LibreOffice would draw the remains as if whole.
        if error.code in FINAL or not error.cause:
            raise
        with suppress(RenderError, *DAMAGE):
            if not (other := second()).is_flat:
                return other
        raise
    is_blank = cover.has_content and cover.is_flat
    if is_blank or (cover.loss and cover.loss.why == "engine"):
        with suppress(RenderError, *DAMAGE):
            if not (other := second()).is_flat:
                return replace(other, pages=cover.pages)
    return cover


def has_content(root: etree._Element) -> bool:
    """Whether a document or slide has any text, figure or imported fragment."""
    figures = root.iter("{*}drawing", "{*}pict", "{*}pic", "{*}graphicFrame", "{*}altChunk")
    texts = (each for each in root.iter("{*}t") if (each.text or "").strip())
    return any(True for _ in chain(figures, texts))


def _bisect_figures(draw: Callable[[Set[str]], Cover], figures: list[str]) -> Cover:
    """Draw with no pictures, charts or shapes, then put back, by halves, all that can be drawn."""
    omitted = set(figures)
    cover = draw(omitted)
    suspects, draws = [figures], 0
    while suspects and draws < MAX_BISECTION_DRAWS:
        group = suspects.pop(0)
        if len(group) == 1:
            continue
        for half in group[: len(group) // 2], group[len(group) // 2 :]:
            draws += 1
            try:
                cover = draw(omitted - set(half))
                omitted -= set(half)
            except RenderError:
                suspects.append(half)
    return cover
