"""`thumbnailer migrate`, `retry` and `remove`, and what the library's commands share."""

import sys
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import NoReturn

from ..errors import ErrorCode
from ..library import reports
from ..library.changes import Changes, DocumentLocked
from ..library.migrate import Migrate, prepare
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


async def retry(
    url: str,
    settings: Settings,
    ids: list[str],
    code: str | None,
    *,
    failed: bool,
    all_failed: bool,
    outdated: bool,
    incomplete: bool,
) -> int:
    exit_code, counts = 0, Counter(queued=0)
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        pool, changes = services.pool, Changes(services.pool, LOCK_WAIT)
        for id in ids:
            try:
                if retried := await changes.retry(id):
                    counts[retried[0]] += 1
                else:
                    exit_code = no_such_document(id)
            except DocumentLocked:
                counts["locked"] += 1
        left_out = [] if code or all_failed else [final.value for final in NOT_WORTH_RETRYING]
        if code or failed or all_failed:
            counts.update(await reports.requeue(pool, "has_failed", code=code, left_out=left_out))
        if outdated:
            sizes = list(settings.preview_sizes)
            counts.update(await reports.requeue(pool, "is_outdated", sizes=sizes))
        if incomplete:
            counts.update(await reports.requeue(pool, "is_incomplete"))
        if failed and (count := await reports.count_failed(pool, left_out)):
            reason = f"they would fail again ({', '.join(left_out)}). --all takes those too"
            print(f"{count} left out, as {reason}.", file=sys.stderr)
    return _report(counts) or exit_code


async def remove(url: str, settings: Settings, ids: list[str], owner: str | None) -> int:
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
        is_erased = not owner or await _erase(changes, owner, counts)
    exit_code = _report(counts) or exit_code
    if not is_erased:
        print(
            "Some are left, because open transactions have locked them. Run it again.",
            file=sys.stderr,
        )
    return exit_code if is_erased else FAILED


async def _erase(changes: Changes, subject: str, counts: Counter[str]) -> bool:
    """Remove a subject's documents, and then their grants on other documents. Return whether all
    are gone.
    """
    steps_done = 0
    with progress_bar("Erasing", None, or_line_every=10_000) as advance:
        for step, label in (changes.remove_owned, "removed"), (changes.revoke_all, "revoked"):
            counts[label] += 0
            with suppress(DocumentLocked):
                while count := await step(subject):
                    counts[label] += count
                    advance(count)
                steps_done += 1
    return steps_done == 2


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
