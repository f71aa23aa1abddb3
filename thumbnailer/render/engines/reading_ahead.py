"""Has a tab draw the next page of a run while the last one is encoded and stored."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ..errors import ErrorCode, RenderError
from ..messages import Draw, Drawing, ErrorReport, Keep, Kept

Report = Drawing | Kept | ErrorReport


class ReadingAhead:
    def __init__(self, draw: Callable[[Draw | Keep], Awaitable[Report]]) -> None:
        self._draw = draw
        self._expected: Draw | None = None
        self._ahead: asyncio.Future[Report] | None = None

    async def draw(self, task: Draw | Keep) -> Report:
        """We draw ahead only once a task was the expected one, so a lone page costs no more."""
        was_expected = task.model_copy(update={"next_hints": None}) == self._expected
        ahead, self._ahead = self._ahead, None
        if ahead and not was_expected:
            await _discard(ahead)
        report = await (ahead if ahead and was_expected else self._draw(task))
        self._expected = None
        if isinstance(task, Draw) and task.next_hints and not _has_broken_tab(report):
            self._expected = task.model_copy(update={"hints": task.next_hints, "next_hints": None})
            if was_expected:
                self._ahead = asyncio.ensure_future(self._draw(self._expected))
        return report

    async def close(self) -> None:
        if self._ahead:
            self._ahead.cancel()
            await asyncio.gather(self._ahead, return_exceptions=True)


async def _discard(ahead: asyncio.Future[Report]) -> None:
    """Wait until the tab is free. If the page has broken it, the wanted page is not to blame."""
    with suppress(RenderError):
        if not _has_broken_tab(await ahead):
            return
    message = "The browser failed on another page, which was being read ahead."
    raise RenderError(ErrorCode.CRASHED, message, cause="page: lost while reading ahead")


def _has_broken_tab(report: Report) -> bool:
    return isinstance(report, ErrorReport) and report.is_fatal
