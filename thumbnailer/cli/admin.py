"""`thumbnailer migrate`, `status`, `retry` and `import`."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from typing import NoReturn

from rich.console import Console
from rich.table import Table
from rich.text import Text

from pgboss_consumer.database import Row

from ..errors import ConfigurationError, Unavailable
from ..library import reports
from ..library.backfill import Backfill
from ..library.changes import Changes, DocumentLocked
from ..library.migrate import Migrate, prepare
from ..library.queues import RENDER
from ..library.stores import SourceMissing, is_valid_key
from ..services import open_services
from ..settings import Settings
from . import running
from .installation import run_with_database
from .progress import progress_bar
from .running import FAILED, literal

LOCK_WAIT = 2


def run(command: Callable[[str, Settings], Coroutine[None, None, int | None]]) -> NoReturn:
    chosen = running.settings()
    run_with_database(chosen, lambda url: command(url, chosen))


async def migrate(url: str, settings: Settings) -> None:
    await prepare(url, settings, Migrate.ALWAYS, set_queues=True)
    print("The database is up to date.")


async def status(
    url: str, settings: Settings, id: str | None, code: str | None, *, as_json: bool
) -> int:
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        if code:
            async for row in reports.failed(services.pool, code):
                line = literal(f"{row['id']}: {row['error_message']}")
                print(json.dumps(row) if as_json else line)
            return 0
        if id is None:
            report = await reports.summary(services.pool)
            report["queue"] = await services.jobs.depth(RENDER)
        elif document := await reports.document(services.pool, id):
            report = document
        else:
            return _no_such_document(id)
    if as_json:
        print(json.dumps(report, default=lambda time: time.isoformat()))
    elif id is None:
        _print_summary(report)
    else:
        for name, value in report.items():
            print(literal(f"{name:14} {'-' if value is None else value}"))
    return 0


async def retry(
    url: str,
    settings: Settings,
    ids: list[str],
    code: str | None,
    *,
    failed: bool,
    outdated: bool,
    incomplete: bool,
) -> int:
    exit_code, counts = 0, Counter(queued=0)
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        changes = Changes(services.pool, LOCK_WAIT)
        for id in ids:
            try:
                if retried := await changes.retry(id):
                    counts[retried[0]] += 1
                else:
                    exit_code = _no_such_document(id)
            except DocumentLocked:
                counts["locked"] += 1
        if code or failed:
            counts.update(await reports.requeue(services.pool, "has_failed", code=code))
        if outdated:
            counts.update(await reports.requeue(services.pool, "is_outdated"))
        if incomplete:
            counts.update(await reports.requeue(services.pool, "is_incomplete"))
    locked = counts.pop("locked", 0)
    _print_counts(counts)
    if locked:
        print(f"{locked} passed over, as open transactions hold them.", file=sys.stderr)
    return FAILED if locked else exit_code


async def import_prefix(url: str, settings: Settings, prefix: str, owner: str) -> int:
    def on_skip(key: str, reason: str) -> None:
        print(literal(f"{key}: skipped, as {reason}."), file=sys.stderr)

    prefix = "" if prefix == "." else prefix.removeprefix("./").strip("/")
    if prefix and not is_valid_key(prefix):
        raise ConfigurationError("PREFIX must be a path inside the store.")
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        if not (store := services.originals.store):
            raise ConfigurationError("THUMBNAILER_SOURCE_STORE is not set.")
        try:
            await services.originals.check_store()
            with progress_bar("Importing", None, or_line_every=10_000) as advance:
                counts = await Backfill(services.pool, store, owner, advance, on_skip).run(prefix)
        except (Unavailable, SourceMissing) as error:
            raise ConfigurationError(f"{literal(error.explained)} Run it again to go on.") from None
    if not counts.total():
        print("The store has no files under this prefix.", file=sys.stderr)
        return FAILED
    _print_counts(counts)
    return FAILED if counts["skipped"] else 0


def _print_counts(counts: Counter[str]) -> None:
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()) + ".")


def _no_such_document(id: str) -> int:
    print(literal(f"{id}: there is no such document."), file=sys.stderr)
    return FAILED


def _print_summary(report: Row) -> None:
    documents, queue = report["documents"], report["queue"]
    _print_table(["State", "Documents"], [*documents.items(), ("total", sum(documents.values()))])
    if failures := report["failures"]:
        rows = [(each["code"], each["format"] or "-", each["count"]) for each in failures]
        _print_table(["Failure", "Format", "Documents"], rows)
    print(
        "Queue: {waiting:,} waiting (the oldest for {oldest_wait_seconds:,.0f} s), "
        "{deferred:,} deferred, {active:,} active.".format_map(queue)
    )
    if report["outdated"]:
        print(f"{report['outdated']:,} were drawn or refused by an older renderer.")
    if report["incomplete"]:
        print(f"{report['incomplete']:,} thumbnails are incomplete.")


def _print_table(headings: list[str], rows: Sequence[tuple[object, ...]]) -> None:
    table = Table(*headings, box=None, pad_edge=False)
    table.columns[-1].justify = "right"
    for *labels, count in rows:
        table.add_row(*(Text(literal(str(label))) for label in labels), f"{count:,}")
    Console().print(table, "")
