import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

SHORT_RUN = 3


@contextmanager
def progress_bar(
    label: str, total: int | None, *, or_line_every: int = 0
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar, which shows only on a terminal and for a long run."""
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        before, done = done, done + count
        progress.update(task, completed=done)
        if progress.disable and or_line_every and done // or_line_every > before // or_line_every:
            print(f"{label}: {done:,}", file=sys.stderr)

    with Progress(
        *Progress.get_default_columns()[:2],
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty() or (total is not None and total <= SHORT_RUN),
    ) as progress:
        task = progress.add_task(label, total=total)
        yield advance
