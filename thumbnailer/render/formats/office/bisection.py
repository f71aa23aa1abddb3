"""Finds the figures on which the Office engine fails, so that a page lacks only those."""

from collections.abc import Callable, Set
from dataclasses import replace
from typing import TypeVar

from ...errors import RenderError
from ...toolkit.browser import Hints, image_of
from ...toolkit.page_image import PageImage
from ...toolkit.xml import parse_xml
from .excerpt import Excerpt, has_content
from .package import Package
from .workarounds import work_around

MAX_ATTEMPTS = 24

Result = TypeVar("Result")


def excerpt_of(package: Package) -> Excerpt:
    return Excerpt(package, package.main, package.usual_main, work_around)


def render_package(package: Package, script: str, hints: Hints) -> PageImage:
    """Render a package that has been cut to one slide or sheet."""
    file, excerpt = package.file, excerpt_of(package)

    def render_without(omitted: Set[str]) -> PageImage:
        return image_of(excerpt.open(file, script, hints, omitted).render(file))

    try:
        rendered = render_without(frozenset())
    except RenderError:
        if not (figures := list(excerpt.figures())):
            raise
        rendered, _ = bisect_figures(render_without, figures)
        file.lose("engine")
    return replace(
        rendered,
        losses=tuple(file.losses),
        has_content=has_content(parse_xml(excerpt.xml)),
        has_pictured_text=bool(excerpt.pictured_texts()),
    )


def bisect_figures(
    attempt: Callable[[Set[str]], Result], figures: list[str]
) -> tuple[Result, set[str]]:
    """Try with no pictures, charts or shapes, and then put back by halves all those that work.
    Return the last success, and the figures that it omits.
    """
    omitted = set(figures)
    result = attempt(omitted)
    suspects, attempts = [figures], 0
    while suspects and attempts < MAX_ATTEMPTS:
        group = suspects.pop(0)
        if len(group) == 1:
            continue
        for half in group[: len(group) // 2], group[len(group) // 2 :]:
            attempts += 1
            try:
                result = attempt(omitted - set(half))
                omitted -= set(half)
            except RenderError:
                suspects.append(half)
    return result, omitted
