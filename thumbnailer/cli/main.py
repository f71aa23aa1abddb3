"""The commands and their options. Each imports its own machinery, to keep the others quick."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..render.options import MAX_SIZE
from .running import run, settings

app = typer.Typer(
    help="Thumbnails for a document library.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Verbose = Annotated[
    bool, Option("--verbose", "-v", help="Show stage times and the page's console.")
]


@app.command()
def render(
    paths: Annotated[list[str], Argument(help="Files and folders.", metavar="PATH...")],
    out: Annotated[str | None, Option("--out", "-o", help="A file, or a folder/.")] = None,
    as_json: AsJson = False,
    size: Annotated[int, Option(min=1, max=MAX_SIZE, help="The longer side, in px.")] = MAX_SIZE,
    jobs: Annotated[int | None, Option(min=1, max=64, help="Files to draw at once.")] = None,
    timeout: Annotated[float | None, Option(min=0.001, max=86400, help="Seconds a file.")] = None,
    sheet: Annotated[
        Path | None, Option(help="Also write a contact sheet (PNG, JPEG, WebP).")
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Draw thumbnails of files. Needs no database."""
    from .render import render_files

    options = settings().render_options()
    options = replace(
        options,
        size=size,
        concurrency=jobs or options.concurrency,
        timeout=timeout or options.timeout,
        keep_warm=False,
    )
    run(render_files(paths, out, options, sheet, as_json=as_json, verbose=verbose))


@app.command()
def doctor() -> None:
    """Check the browser, its sandbox, the fonts and libmagic."""
    from .doctor import examine

    run(examine(settings().render_options()))
