"""`thumbnailer render`."""

import asyncio
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import ConfigurationError
from ..render import ErrorCode, Renderer, RenderError, RenderOptions, SetupError
from .outputs import format_of, plan_outputs, write_whole
from .progress import progress_bar
from .running import BAD_USAGE, FAILED, terminal_safe

FileReport = dict[str, Any]
SHEET_TYPES = (".png", ".jpg", ".jpeg", ".webp")


async def render_files(
    paths: list[str],
    out: str | None,
    options: RenderOptions,
    sheet: Path | None,
    *,
    page: int | None,
    as_json: bool,
    verbose: bool,
) -> int:
    if sheet and sheet.suffix.lower() not in SHEET_TYPES:
        raise ConfigurationError(f"--sheet must end in one of {', '.join(SHEET_TYPES)}")
    planned = plan_outputs(paths, out, sheet)
    waiting = enumerate(planned)
    results: dict[int, FileReport] = {}
    exit_code = 0

    async def work(renderer: Renderer, advance: Callable[[int], None]) -> None:
        nonlocal exit_code
        for index, (path, output) in waiting:
            try:
                result = await _render_file(renderer, path, output, page, verbose=verbose)
            except RenderError as error:
                result = {"input": path, "error": {"code": error.code, "message": error.message}}
                if error.code in (ErrorCode.INTERNAL, ErrorCode.CRASHED):
                    print(terminal_safe(f"{path}: {error.cause}"), file=sys.stderr)
                exit_code = max(exit_code, BAD_USAGE if isinstance(error, SetupError) else FAILED)
            results[index] = result
            _report(result, as_json=as_json)
            advance(1)

    with progress_bar("Drawing", len(planned)) as advance:
        async with Renderer(options) as renderer, asyncio.TaskGroup() as group:
            for _ in range(options.concurrency):
                group.create_task(work(renderer, advance))
    if sheet:
        from .contact_sheet import write_contact_sheet

        write_contact_sheet([results[index] for index in sorted(results)], sheet, options.size)
    return exit_code


async def _render_file(
    renderer: Renderer, path: str, output: Path, page: int | None, *, verbose: bool
) -> FileReport:
    def trace(text: str) -> None:
        for line in text.splitlines():
            print(terminal_safe(f"{path}: {line}"), file=sys.stderr)

    start = time.perf_counter()
    thumbnail = await renderer.render(
        path, page=page, format=format_of(output), trace=trace if verbose else None
    )
    try:
        write_whole(output, thumbnail.data)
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


def _report(result: FileReport, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result), flush=True)
    elif error := result.get("error"):
        print(
            terminal_safe(f"{result['input']}: {error['code']}: {error['message']}"),
            file=sys.stderr,
        )
    else:
        line = "{input} -> {output} ({format}, {width}x{height}, {ms} ms)".format_map(result)
        print(terminal_safe(line + " incomplete" * result["incomplete"]), flush=True)
