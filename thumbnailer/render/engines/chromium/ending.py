"""Waits for the end of processes that asyncio does not watch for us."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

import psutil

EXIT_TIMEOUT = 2


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
    except OSError:  # We lack a descriptor to look with, which says nothing about the process.
        return True


async def until_gone(processes: list[psutil.Process]) -> None:
    while any(map(is_running, processes)):  # noqa: ASYNC110 - only a parent gets an event
        await asyncio.sleep(0.01)


async def best_effort(step: Awaitable[object]) -> bool:
    """Return whether the step succeeded in time."""
    with suppress(Exception):
        await asyncio.wait_for(step, EXIT_TIMEOUT)
        return True
    return False
