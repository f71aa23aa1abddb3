"""The attempts at an Office cover: our engine, our engine without some figures, and LibreOffice."""

from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial

from pydantic import JsonValue

from ...errors import RenderError
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.judge import with_fallback
from ..converted import first_page, first_sheet
from .excerpt import Excerpt
from .hidden import without_hidden_content
from .package import Package
from .repairs import repair

MAX_BISECTION_DRAWS = 24


def draw_or_convert(file: InputFile, format: str, draw: Callable[[InputFile], Cover]) -> Cover:
    def convert() -> Cover:
        shown = without_hidden_content(file, format)
        return (first_sheet if format == "xlsx" else first_page)(shown, format, is_optional=True)

    return draw(file) if file.is_converted else with_fallback(file, partial(draw, file), convert)


def draw_package(package: Package, script: str, **hints: JsonValue) -> Cover:
    excerpt = Excerpt(package, package.main, package.usual_main, repair)
    draw = partial(excerpt.draw, script, hints)
    try:
        cover = draw(set())
    except RenderError:
        if not (figures := excerpt.figures()):
            raise
        cover = _bisect_figures(draw, figures)
        package.file.lose("engine")
    return replace(cover, losses=tuple(package.file.losses), has_content=excerpt.has_content())


def _bisect_figures(draw: Callable[[Set[str]], Cover], figures: list[str]) -> Cover:
    """Draw with no pictures, charts or shapes, and then bisect to put back all those that can be
    drawn.
    """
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
