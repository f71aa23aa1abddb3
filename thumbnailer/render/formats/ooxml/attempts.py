"""The attempts at an Office cover: our engine, our engine without some figures, and LibreOffice."""

from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pydantic import JsonValue

from ...errors import RenderError
from ...messages import Loss
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.judge import with_fallback
from ...toolkit.xml import parse_xml
from ..converted import ConvertedPages, draw_converted_page, first_page_pdf, first_sheet
from .excerpt import Excerpt, ExcerptCover, has_content
from .hidden import without_hidden_content
from .package import Package
from .repairs import repair

MAX_BISECTION_DRAWS = 24

Result = TypeVar("Result")


def draw_or_convert(
    file: InputFile,
    format: str,
    draw: Callable[[InputFile], Cover],
    check_pdf: Callable[[InputFile], tuple[Loss, ...]] = lambda _: (),
) -> Cover:
    """`check_pdf` returns what LibreOffice's page has lost, or raises to reject that page."""

    def convert() -> Cover:
        shown = without_hidden_content(file, format)
        if format == "xlsx":
            return first_sheet(shown, format, is_optional=True)
        pdf = first_page_pdf(shown, format, is_optional=True)
        losses, cover = check_pdf(pdf), draw_converted_page(pdf)
        return replace(cover, losses=cover.losses + losses)

    return draw_or(file, partial(draw, file), convert)


def draw_or(file: InputFile, draw: Callable[[], Cover], convert: Callable[[], Cover]) -> Cover:
    return draw() if file.is_converted else with_fallback(file, draw, convert)


def converted_pages(file: InputFile, format: str) -> ConvertedPages:
    return ConvertedPages(without_hidden_content(file, format), format, is_optional=True)


def excerpt_of(package: Package) -> Excerpt:
    return Excerpt(package, package.main, package.usual_main, repair)


def draw_package(package: Package, script: str, **hints: JsonValue) -> ExcerptCover:
    excerpt = excerpt_of(package)
    draw = partial(excerpt.draw, package.file, script, hints)
    try:
        cover = draw(set())
    except RenderError:
        if not (figures := list(excerpt.figures())):
            raise
        cover, _ = bisect_figures(draw, figures)
        package.file.lose("engine")
    is_filled = has_content(parse_xml(excerpt.xml))
    return replace(cover, losses=tuple(package.file.losses), has_content=is_filled)


def bisect_figures(
    draw: Callable[[Set[str]], Result], figures: list[str]
) -> tuple[Result, set[str]]:
    """Draw with no pictures, charts or shapes, and then bisect to put back all those that can be
    drawn. Return the last success, and the figures that it omits.
    """
    omitted = set(figures)
    result = draw(omitted)
    suspects, draws = [figures], 0
    while suspects and draws < MAX_BISECTION_DRAWS:
        group = suspects.pop(0)
        if len(group) == 1:
            continue
        for half in group[: len(group) // 2], group[len(group) // 2 :]:
            draws += 1
            try:
                result = draw(omitted - set(half))
                omitted -= set(half)
            except RenderError:
                suspects.append(half)
    return result, omitted
