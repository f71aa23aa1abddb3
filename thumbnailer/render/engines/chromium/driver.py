"""Playwright's driver, the Node process that launches Chromium. It outlives an idle browser,
because starting it takes longer than the launch.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

import psutil

from .ending import best_effort, is_running, until_gone

if TYPE_CHECKING:
    from playwright.async_api import BrowserType, Playwright

# The driver grows a little with each launch.
MAX_LAUNCHES = 50


class Driver:
    """Only one browser uses it at a time."""

    def __init__(self) -> None:
        self._playwright: Playwright | None = None
        self._processes: list[psutil.Process] = []
        self._launches = 0

    @property
    def is_alive(self) -> bool:
        return bool(self._processes) and all(map(is_running, self._processes))

    async def launcher(self) -> BrowserType:
        """Start the driver, unless it is running and fit for another launch."""
        if not (self._playwright and self.is_alive and self._launches < MAX_LAUNCHES):
            # Playwright is slow to import, and images and text never need it.
            from playwright.async_api import async_playwright

            await self.close()
            self._playwright = await async_playwright().start()
        self._launches += 1
        return self._playwright.chromium

    def note_browser(self, browser: psutil.Process) -> None:
        """Playwright does not say which process its driver is, so we find it from its child."""
        self._processes = [each for each in browser.parents() if each.ppid() == os.getpid()]

    async def close(self) -> None:
        playwright, processes = self._playwright, self._processes
        self._playwright, self._processes, self._launches = None, [], 0
        if playwright:
            await best_effort(playwright.stop())
        for process in processes:
            with suppress(psutil.Error, OSError):
                process.kill()
        await best_effort(until_gone(processes))
