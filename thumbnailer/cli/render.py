"""`thumbnailer render`."""

import asyncio
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from ..errors import ConfigurationError
from ..render import ErrorCode, PageFormat, Renderer, RenderError, RenderOptions, SetupError
from .outputs import STANDARD, Planned, is_up_to_date, plan_outputs, write_whole
from .progress import progress_bar
from .running import BAD_USAGE, FAILED, terminal_safe

FileReport = dict[str, Any]
SHEET_TYPES = (".png", ".jpg", ".jpeg", ".webp")


@dataclass(frozen=True, kw_only=True)
class RenderArguments:
    paths: list[str]
    out: str | None
    format: PageFormat | None
    name: str
    page: int | None
    sheet: Path | None
    skip_existing: bool
    as_json: bool
    verbose: bool


async def render_files(asked: RenderArguments, options: RenderOptions) -> int:
    sheet = asked.sheet
    if sheet and sheet.suffix.lower() not in SHEET_TYPES:
        raise ConfigurationError(f"--sheet must end in one of {', '.join(SHEET_TYPES)}")
    plan = plan_outputs(asked.paths, asked.out, asked.format, sheet)
    if sheet and any(planned.format == "text" for planned in plan):
        raise ConfigurationError("--sheet needs pictures, so it cannot be used with text.")
    if asked.name and len(plan) > 1:
        raise ConfigurationError("--name is for one file.")
    waiting = enumerate(plan)
    results: dict[int, FileReport] = {}
    exit_code = 0

    async def work(renderer: Renderer, advance: Callable[[int], None]) -> None:
        nonlocal exit_code
        for index, planned in waiting:
            path = planned.input
            try:
                result = await _render_file(renderer, planned, asked)
            except RenderError as error:
                result = {"input": path, "error": {"code": error.code, "message": error.message}}
                if error.code in (ErrorCode.INTERNAL, ErrorCode.CRASHED):
                    print(terminal_safe(f"{path}: {error.cause}"), file=sys.stderr)
                exit_code = max(exit_code, BAD_USAGE if isinstance(error, SetupError) else FAILED)
            results[index] = result
            _report(result, sys.stdout if planned.output else sys.stderr, as_json=asked.as_json)
            advance(1)

    with progress_bar("Rendering", len(plan)) as advance:
        async with Renderer(options) as renderer, asyncio.TaskGroup() as group:
            for _ in range(options.concurrency):
                group.create_task(work(renderer, advance))
    if sheet:
        from .contact_sheet import write_contact_sheet

        write_contact_sheet([results[index] for index in sorted(results)], sheet, options.size)
    return exit_code


async def _render_file(renderer: Renderer, planned: Planned, asked: RenderArguments) -> FileReport:
    path, output = planned.input, planned.output or STANDARD
    if asked.skip_existing and is_up_to_date(planned):
        return {"input": path, "output": str(output), "skipped": True}

    def trace(text: str) -> None:
        for line in text.splitlines():
            print(terminal_safe(f"{path}: {line}"), file=sys.stderr)

    start = time.perf_counter()
    thumbnail = await renderer.render(
        sys.stdin.buffer if path == STANDARD else path,
        asked.name,
        page=asked.page,
        format=planned.format,
        trace=trace if asked.verbose else None,
    )
    try:
        write_whole(planned.output, thumbnail.data)
    except OSError as error:
        raise SetupError(f"{output} cannot be written: {error.strerror}.") from None
    return {
        "input": path,
        "output": str(output),
        "format": thumbnail.format,
        "engine": thumbnail.engine,
        "width": thumbnail.width,
        "height": thumbnail.height,
        "bytes": len(thumbnail.data),
        "pages": thumbnail.pages,
        "incomplete": thumbnail.incomplete,
        "ms": round((time.perf_counter() - start) * 1000),
    }


def _report(result: FileReport, stream: TextIO, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result), file=stream, flush=True)
    elif error := result.get("error"):
        print(
            terminal_safe(f"{result['input']}: {error['code']}: {error['message']}"),
            file=sys.stderr,
        )
    elif result.get("skipped"):
        print(terminal_safe("{input} -> {output} (already there)".format_map(result)), file=stream)
    else:
        line = "{input} -> {output} ({format}, {width}x{height}, {ms} ms)".format_map(result)
        print(terminal_safe(line + " incomplete" * result["incomplete"]), file=stream, flush=True)
