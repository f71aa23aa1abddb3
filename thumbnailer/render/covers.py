"""Gets a true cover out of a browser tab, asking the parser for other excerpts as needed."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from .errors import ErrorCode, RenderError
from .trace import Trace
from .wire import Header

if TYPE_CHECKING:
    from .browser.tab import Drawing, Tab

Excerpt = tuple[Header, bytes]
Reread = Callable[..., Awaitable[Excerpt]]

WHITE = b"\xff\xff\xff"
MAX_DEPTH = 3
MAX_SALVAGE_DRAWS = 24


async def draw_cover(tab: Tab, file: int, first: Excerpt, reread: Reread, trace: Trace) -> Drawing:
    async def draw(excerpt: Excerpt) -> Drawing:
        plan, package = excerpt
        with trace.stage("draw"):
            return await tab.draw(plan["engine"], package or file, plan["hints"], trace)

    async def draw_without(figures: set[str]) -> Drawing:
        return await draw(await reread(depth=depth, omit=sorted(figures)))

    excerpt = first
    for depth in range(MAX_DEPTH + 1):
        if depth:
            excerpt = await reread(depth=depth)
        try:
            cover, lost_parts = await draw(excerpt), excerpt[0]["lost_parts"]
        except RenderError as error:
            if not _is_about_content(error):
                raise
            plan, _ = await reread(depth=depth, omit=[])
            if not plan["figures"]:
                raise
            trace.note(error.detail)
            cover, lost_parts = await _salvage(draw_without, plan["figures"]), True
        if not cover.needs_more:
            break
    if cover.is_flat and (lost_parts or cover.had_trouble):
        raise RenderError(ErrorCode.CORRUPT, "The content of the first page is damaged.")
    if cover.should_have_ink and cover.is_flat and cover.pixels.startswith(WHITE):
        raise RenderError(ErrorCode.UNSUPPORTED, "Nothing on the first page can be drawn.")
    return cover


async def _salvage(
    draw_without: Callable[[set[str]], Awaitable[Drawing]], figures: list[str]
) -> Drawing:
    """Draw with no pictures, charts or shapes, then put back, by halves, all that can be drawn."""
    omitted = set(figures)
    cover = await draw_without(omitted)
    suspects, draws = [figures], 0
    while suspects and draws < MAX_SALVAGE_DRAWS:
        group = suspects.pop(0)
        if len(group) == 1:
            continue
        for half in group[: len(group) // 2], group[len(group) // 2 :]:
            draws += 1
            try:
                cover = await draw_without(omitted - set(half))
                omitted -= set(half)
            except RenderError as error:
                if not _is_about_content(error):
                    raise
                suspects.append(half)
    return cover


def _is_about_content(error: RenderError) -> bool:
    return error.code in (ErrorCode.CORRUPT, ErrorCode.UNSUPPORTED, ErrorCode.TOO_LARGE)
