"""How a command starts and ends: settings, signals and exit codes."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from typing import NoReturn

import typer

from ..errors import ConfigurationError, ThumbnailerError
from ..render import SetupError
from ..settings import Settings, load_settings

FAILED = 1
BAD_USAGE = 2
INTERRUPTED = 130


def settings_or_exit() -> Settings:
    try:
        return load_settings()
    except ConfigurationError as error:
        exit_with_error(error)


def run(command: Coroutine[None, None, int | None]) -> NoReturn:
    """Run a command, and exit with the code that it returns."""

    async def until_interrupted() -> int | None:
        task = asyncio.ensure_future(command)
        for number in signal.SIGINT, signal.SIGTERM:
            # We cancel only once, so that a second signal does not cut the cleaning up short.
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: task.cancelling() or task.cancel()
            )
        return await task

    try:
        raise typer.Exit(asyncio.run(until_interrupted()) or 0)
    except asyncio.CancelledError:
        raise typer.Exit(INTERRUPTED) from None
    except (ConfigurationError, SetupError) as error:
        exit_with_error(error)


def exit_with_error(reason: object) -> NoReturn:
    if isinstance(reason, ThumbnailerError):
        reason = reason.message_and_cause
    print(f"thumbnailer: {reason}", file=sys.stderr)
    raise typer.Exit(BAD_USAGE)


def terminal_safe(text: str) -> str:
    """Escape control characters in text from a file or its name, so that it cannot steer a
    terminal.
    """
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in text
    )
