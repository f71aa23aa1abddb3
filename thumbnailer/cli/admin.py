"""`thumbnailer migrate`, `retry` and `remove`, and what the library's commands share."""

import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import NoReturn

from ..errors import ErrorCode
from ..library import reports
from ..library.changes import Changes, DocumentLocked
from ..library.migrate import Migrate, prepare
from ..library.reports import Group, Scope
from ..services import open_services
from ..settings import Settings
from . import running
from .installation import run_with_database
from .progress import progress_bar
from .running import FAILED, terminal_safe

LOCK_WAIT = 2
# With these codes, the same file would get the same answer again.
NOT_WORTH_RETRYING = (
    ErrorCode.UNSUPPORTED,
    ErrorCode.ENCRYPTED,
    ErrorCode.CORRUPT,
    ErrorCode.EMPTY,
)


def run(command: Callable[[str, Settings], Coroutine[None, None, int | None]]) -> NoReturn:
    settings = running.settings_or_exit()
    run_with_database(settings, lambda url: command(url, settings))


async def migrate(url: str, settings: Settings) -> None:
    await prepare(url, settings, Migrate.ALWAYS, set_queues=True)
    print("The database is up to date.")


async def retry_ids(url: str, settings: Settings, ids: list[str]) -> int:
    exit_code, counts = 0, Counter(queued=0)
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        changes = Changes(services.pool, LOCK_WAIT)
        for id in ids:
            try:
                if retried := await changes.retry(id):
                    counts[retried[0]] += 1
                else:
                    exit_code = no_such_document(id)
            except DocumentLocked:
                counts["locked"] += 1
    return _report(counts) or exit_code


async def retry_groups(
    url: str,
    settings: Settings,
    scope: Scope,
    groups: list[Group],
    *,
    code: str | None,
    skips_final: bool,
    dry_run: bool,
) -> int:
    left_out = [final.value for final in NOT_WORTH_RETRYING if skips_final]
    values = {"code": code, "left_out": left_out, "sizes": list(settings.preview_sizes)}
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        counts = await reports.requeue(services.pool, scope, groups, is_dry_run=dry_run, **values)
        if left_out and (count := await reports.count_failed(services.pool, scope, left_out)):
            reason = f"they would fail again ({', '.join(left_out)}). --all takes those too"
            print(f"{count} left out, as {reason}.", file=sys.stderr)
    if dry_run:
        print(f"{counts['found']} would be queued. This was a dry run: nothing was changed.")
        return 0
    return _report(Counter(queued=counts["queued"], locked=counts["found"] - counts["queued"]))


async def remove(url: str, settings: Settings, ids: list[str], scope: Scope) -> int:
    exit_code, counts = 0, Counter(removed=0)
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        changes = Changes(services.pool, LOCK_WAIT)
        for id in dict.fromkeys(ids):
            try:
                if await changes.remove(id):
                    counts["removed"] += 1
                else:
                    exit_code = no_such_document(id)
            except DocumentLocked:
                counts["locked"] += 1
        steps: dict[str, Callable[[], Awaitable[int]]] = {}
        if scope.tenant:
            steps = {"removed": partial(changes.remove_tenant, scope.tenant)}
        elif scope.owner:
            steps = {"removed": partial(changes.remove_owned, scope.owner)}
            steps["revoked"] = partial(changes.revoke_all, scope.owner)
        is_erased = not steps or await _erase(steps, counts)
    exit_code = _report(counts) or exit_code
    if not is_erased:
        print(
            "Some are left, because open transactions have locked them. Run it again.",
            file=sys.stderr,
        )
    return exit_code if is_erased else FAILED


async def _erase(steps: dict[str, Callable[[], Awaitable[int]]], counts: Counter[str]) -> bool:
    """Repeat each step until it finds nothing. Return whether all of them got that far."""
    steps_done = 0
    with progress_bar("Erasing", None, or_line_every=10_000) as advance:
        for label, step in steps.items():
            counts[label] += 0
            with suppress(DocumentLocked):
                while count := await step():
                    counts[label] += count
                    advance(count)
                steps_done += 1
    return steps_done == len(steps)


def print_counts(counts: Counter[str]) -> None:
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()) + ".")


def no_such_document(id: str) -> int:
    print(terminal_safe(f"{id}: there is no such document."), file=sys.stderr)
    return FAILED


def _report(counts: Counter[str]) -> int:
    locked = counts.pop("locked", 0)
    print_counts(counts)
    if locked:
        print(f"{locked} passed over, because open transactions have locked them.", file=sys.stderr)
    return FAILED if locked else 0
