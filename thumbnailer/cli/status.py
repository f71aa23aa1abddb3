"""`thumbnailer status`."""

import json
import posixpath
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..database import Row
from ..library import backlog, reports
from ..library.migrate import Migrate
from ..library.reports import Scope
from ..services import open_services
from ..settings import Settings
from .admin import no_such_document
from .running import terminal_safe


async def summary(url: str, settings: Settings, scope: Scope, *, as_json: bool) -> None:
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        report = await reports.summary(services.pool, scope, settings.preview_sizes)
        jobs, tenant = services.jobs, scope.tenant
        report["queue"] = await (
            backlog.of_tenant(jobs, tenant) if tenant else backlog.summary(jobs)
        )
    if as_json:
        _print_json(report)
    else:
        _print_summary(report, "Its jobs" if scope.tenant else "The whole queue")


async def document(url: str, settings: Settings, id: str, *, as_json: bool) -> int:
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        if not (report := await reports.document(services.pool, id)):
            return no_such_document(id)
    if as_json:
        _print_json(report)
    else:
        print_fields(report)
    return 0


def print_fields(fields: Row) -> None:
    for name, value in fields.items():
        print(terminal_safe(f"{name:14} {'-' if value is None else value}"))


async def failures(
    url: str, settings: Settings, code: str | None, scope: Scope, *, as_json: bool
) -> None:
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        async for row in reports.failed(services.pool, scope, code):
            print(json.dumps(row) if as_json else _failure_line(row))


def _failure_line(row: Row) -> str:
    name = (
        "" if row["name"] in ("", row["id"], posixpath.basename(row["id"])) else f" ({row['name']})"
    )
    return terminal_safe(f"{row['id']}{name}: {row['error_message']}")


def _print_json(report: Row) -> None:
    print(json.dumps(report, default=lambda time: time.isoformat()))


def _print_summary(report: Row, queue_label: str) -> None:
    documents, queue = report["documents"], report["queue"]
    _print_table(["State", "Documents"], [*documents.items(), ("total", sum(documents.values()))])
    if failures := report["failures"]:
        rows = [
            (failure["code"], failure["format"] or "-", failure["count"]) for failure in failures
        ]
        _print_table(["Failure", "Format", "Documents"], rows)
    if newest := report["newest_failed"]:
        hint = " (--failed lists all)" if documents["failed"] > len(newest) else ""
        print(f"The newest that failed{hint}:", *map(_failure_line, newest), "", sep="\n")
    if queue["tenants"]:
        for heading, depths in [
            ("Kind of job", queue["kinds"]),
            ("Tenant", {tenant["tenant"]: tenant for tenant in queue["tenants"]}),
        ]:
            waits = [
                (name, f"{depth['oldest_wait_seconds']:,.0f} s", depth["waiting"])
                for name, depth in depths.items()
            ]
            _print_table([heading, "Longest wait", "Waiting"], waits)
    print(
        f"{queue_label}:",
        "{waiting:,} waiting (the oldest for {oldest_wait_seconds:,.0f} s), "
        "{deferred:,} deferred, {active:,} active.".format_map(queue),
    )
    if report["outdated"]:
        print(f"{report['outdated']:,} were made by an older renderer, or lack a preview size.")
    if report["incomplete"]:
        print(f"{report['incomplete']:,} thumbnails are incomplete.")


def _print_table(headings: list[str], rows: Sequence[tuple[object, ...]]) -> None:
    table = Table(*headings, box=None, pad_edge=False)
    table.columns[-1].justify = "right"
    for *labels, count in rows:
        table.add_row(*(Text(terminal_safe(str(label))) for label in labels), f"{count:,}")
    Console().print(table, "")
