"""Draws an excerpt. If the engine fails, the figures that are to blame are left out."""

from collections.abc import Callable, Set
from dataclasses import replace

from pydantic import JsonValue

from ...errors import ErrorCode, RenderError
from ...messages import Loss
from ...toolkit.drawing import draw_page
from ...toolkit.picture import Picture
from .excerpt import Excerpt

MAX_SALVAGE_DRAWS = 24
# How much of its page a figure is taken to cover.
FIGURE_SHARE = 0.1


def draw_excerpt(excerpt: Excerpt, script: str, **hints: JsonValue) -> Picture:
    def draw(omitted: Set[str]) -> Picture:
        modules: list[JsonValue] = [*sorted(excerpt.modules)]
        package = excerpt.zipped(omitted)
        return draw_page(excerpt.document, script, package, hints | {"modules": modules})

    excerpt.collect()
    try:
        picture = draw(set())
    except RenderError as error:
        if not (figures := excerpt.figures()):
            raise
        loss = Loss(share=FIGURE_SHARE, is_damage=error.code == ErrorCode.CORRUPT)
        return replace(_salvaged(draw, figures), loss=loss)
    if excerpt.has_lost_parts:
        picture.loss = Loss(share=FIGURE_SHARE, is_damage=True)
    return picture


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
