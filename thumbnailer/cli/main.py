"""The commands and their options. Each command imports what it needs, so that the others start
quickly.
"""

from dataclasses import replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..identifiers import is_identifier
from ..render import FORMATS, ErrorCode
from ..render.options import MAX_PREVIEW_SIZE, MAX_SIZE
from ..settings import Settings
from ..version import VERSION
from .node import tune_driver
from .running import exit_with_error, run, settings_or_exit

app = typer.Typer(
    help="Thumbnails for a document library.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


class Format(Enum):
    WEBP = "webp"
    JPEG = "jpeg"
    PNG = "png"
    TEXT = "text"


AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Verbose = Annotated[
    bool,
    Option(
        "--verbose",
        "-v",
        help="Show stage times, workarounds and the tab's console, which may quote the file.",
    ),
]
PortOption = Annotated[int | None, Option(min=0, max=65535, help="Overrides THUMBNAILER_PORT.")]


def _identifier(value: str | None) -> str | None:
    if value is not None and not is_identifier(value):
        raise typer.BadParameter("ids and subjects are 1 to 255 characters")
    return value


def _identifiers(values: list[str] | None) -> list[str] | None:
    for value in values or ():
        _identifier(value)
    return values


Tenant = Annotated[str | None, Option(help="Only this tenant's.", callback=_identifier)]
Ids = Annotated[list[str] | None, Argument(metavar="[ID]...", callback=_identifiers)]


def _with_port(port: int | None, setting: str) -> Settings:
    return settings_or_exit().model_copy(update={} if port is None else {setting: port})


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"thumbnailer {VERSION}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    tune_driver()


@app.command()
def render(
    paths: Annotated[
        list[str], Argument(help="Files and folders, or - for standard input.", metavar="PATH...")
    ],
    out: Annotated[
        str | None,
        Option(
            "--out", "-o", help="A file (.webp, .jpg or .png), a folder/, or - for standard output."
        ),
    ] = None,
    format: Annotated[
        Format | None,
        Option(help="By default that of --out, or else webp. `text` is a page's, as JSON."),
    ] = None,
    name: Annotated[str, Option(help="The file's name, for what its content cannot tell.")] = "",
    skip_existing: Annotated[
        bool, Option("--skip-existing", help="Leave outputs that are no older than their file.")
    ] = False,
    page: Annotated[int | None, Option(min=1, help="Render this page, counted from 1.")] = None,
    as_json: AsJson = False,
    size: Annotated[
        int, Option(min=1, max=MAX_PREVIEW_SIZE, help="The longer side, in px.")
    ] = MAX_SIZE,
    jobs: Annotated[int | None, Option(min=1, max=64, help="Files to render at once.")] = None,
    timeout: Annotated[
        float | None, Option(min=0.001, max=86400, help="Seconds allowed for each file.")
    ] = None,
    sheet: Annotated[
        Path | None, Option(help="Also write a contact sheet (PNG, JPEG, WebP).")
    ] = None,
    keep: Annotated[
        str | None, Option(metavar="FOLDER", help="Save what the engines are given in this folder.")
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Render thumbnails of files. Needs no database.

    In a folder it passes over what systems and editors leave behind, such as .DS_Store, and over
    its own earlier images, which it knows by their name and a mark in their modification time.

    No output overwrites an input or another output: the later one becomes name.2.webp.

    With standard input and no --out, the image goes to standard output, and the report to standard
    error. With --jobs, the report's lines come in the order that files finish.
    """
    from .render import RenderArguments, render_files

    options = settings_or_exit().render_options()
    options = replace(
        options,
        size=size,
        concurrency=jobs or options.concurrency,
        timeout=timeout or options.timeout,
        preview_sizes=(),
        keep_warm=False,
        keep_inputs_in=keep,
    )
    asked = RenderArguments(
        paths=paths,
        out=out,
        format=format.value if format else None,
        name=name,
        page=page,
        sheet=sheet,
        skip_existing=skip_existing,
        as_json=as_json,
        verbose=verbose,
    )
    run(render_files(asked, options))


@app.command()
def doctor() -> None:
    """Check the engines and their sandboxes, the database, the store and access."""
    from ..logs import configure_logs
    from .doctor import run_doctor

    configure_logs("critical")  # Each check prints what it found, so logs would only repeat it.
    run(run_doctor(settings_or_exit()))


@app.command()
def serve(
    port: PortOption = None,
    worker: Annotated[bool, Option(help="Run a worker in the same process.")] = True,
    stateless: Annotated[
        bool, Option("--stateless", help="Serve only POST /v1/render, with no database.")
    ] = False,
) -> None:
    """Run the API, the gallery and a worker."""
    from ..access.tokens import Tokens
    from .installation import find_secret, require_database, run_with_database
    from .service import run_service, run_stateless

    settings = _with_port(port, "port")
    if stateless:
        if not worker:
            exit_with_error(
                "--stateless renders in this process, so it cannot go with --no-worker."
            )
        run(run_stateless(settings, Tokens(settings, find_secret(settings))))
    require_database(settings)
    tokens = Tokens(settings, find_secret(settings))
    run_with_database(settings, lambda url: run_service(url, settings, tokens, with_worker=worker))


@app.command()
def worker(port: PortOption = None) -> None:
    """Render queued documents. The port serves health checks and metrics."""
    from .installation import run_with_database
    from .service import run_service

    settings = _with_port(port, "operations_port")
    run_with_database(settings, lambda url: run_service(url, settings, None, with_worker=True))


@app.command()
def migrate() -> None:
    """Bring the database up to date."""
    from . import admin

    admin.run(admin.migrate)


@app.command()
def token(
    subject: Annotated[
        str | None,
        Option(
            help="The token's subject. Default with the private database: `local`.",
            callback=_identifier,
        ),
    ] = None,
    manage: Annotated[bool, Option("--manage", help="Allow changes.")] = False,
    lifetime: Annotated[int, Option(min=1, help="In seconds.")] = 86400,
) -> None:
    """Print a token for the API."""
    from ..access.tokens import Tokens
    from .installation import LOCAL_SUBJECT, find_secret

    settings = settings_or_exit()
    if not subject and (settings.database_url or not settings.private_database):
        exit_with_error("Give --subject: the user that the token is for.")
    tokens = Tokens(settings, find_secret(settings))
    print(tokens.issue(subject or LOCAL_SUBJECT, lifetime, manage=manage))


@app.command()
def status(
    id: Annotated[str | None, Argument(help="Show this document.", callback=_identifier)] = None,
    code: Annotated[
        ErrorCode | None, Option(help="List the documents that failed with this code.")
    ] = None,
    failed: Annotated[bool, Option("--failed", help="List all that failed.")] = False,
    owner: Annotated[str | None, Option(help="Only this owner's.", callback=_identifier)] = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Show documents by state, failures by code and format, and the queue."""
    from ..library.reports import Scope
    from . import admin, status

    if id and (code or failed or owner or tenant):
        exit_with_error("Give an id alone, or --code, --failed, --owner and --tenant without one.")
    if id:
        admin.run(partial(status.document, id=id, as_json=as_json))
    scope = Scope(owner, tenant)
    if code or failed:
        admin.run(partial(status.failures, code=code, scope=scope, as_json=as_json))
    admin.run(partial(status.summary, scope=scope, as_json=as_json))


@app.command()
def explain(
    id: Annotated[str, Argument(callback=_identifier)],
    page: Annotated[int | None, Option(min=1, help="Render this page, counted from 1.")] = None,
) -> None:
    """Render a stored document as `render -v` would, to show why it fails. Stores nothing."""
    from . import admin
    from .explain import explain_document

    admin.run(partial(explain_document, id=id, page=page))


@app.command()
def retry(
    ids: Ids = None,
    code: Annotated[ErrorCode | None, Option(help="All that failed with this code.")] = None,
    failed: Annotated[
        bool,
        Option(
            "--failed", help="All that failed, except as unsupported, encrypted, corrupt or empty."
        ),
    ] = False,
    all_failed: Annotated[bool, Option("--all", help="All that failed.")] = False,
    outdated: Annotated[
        bool,
        Option("--outdated", help="All made by an older renderer, or lacking a preview size."),
    ] = False,
    incomplete: Annotated[
        bool, Option("--incomplete", help="All whose thumbnail is incomplete.")
    ] = False,
    tenant: Tenant = None,
    format: Annotated[
        str | None, Option(help="Only those of this format. Alone, it takes all of those.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count what would be queued.")] = False,
) -> None:
    """Render documents again, or move waiting ones ahead of a backfill."""
    from ..library.reports import Group, Scope
    from . import admin

    asked: dict[Group, bool] = {
        "has_failed": bool(code or failed or all_failed),
        "is_outdated": outdated,
        "is_incomplete": incomplete,
    }
    groups = [group for group, is_asked in asked.items() if is_asked]
    if ids and (groups or tenant or format or dry_run):
        exit_with_error("Give ids alone, or options without ids.")
    if ids:
        admin.run(partial(admin.retry_ids, ids=ids))
    if not (groups or format):
        exit_with_error("Give ids, --code, --failed, --all, --outdated, --incomplete or --format.")
    if format and format not in FORMATS:
        exit_with_error(f"--format must be one of {', '.join(sorted(FORMATS))}.")
    admin.run(
        partial(
            admin.retry_groups,
            scope=Scope(tenant=tenant, format=format),
            groups=groups or ["is_finished"],
            code=code,
            skips_final=failed and not (code or all_failed),
            dry_run=dry_run,
        )
    )


@app.command()
def remove(
    ids: Ids = None,
    owner: Annotated[
        str | None,
        Option(help="All that this subject owns, and all their grants.", callback=_identifier),
    ] = None,
    tenant: Annotated[
        str | None, Option(help="All of this tenant's.", callback=_identifier)
    ] = None,
) -> None:
    """Delete documents with their thumbnails and grants. Files in a store are left."""
    from ..library.reports import Scope
    from . import admin

    # Given two of them, a user could take one for a filter on the other.
    if sum(map(bool, (ids, owner, tenant))) != 1:
        exit_with_error("Give either ids, --owner or --tenant.")
    admin.run(partial(admin.remove, ids=ids or [], scope=Scope(owner, tenant)))


@app.command("import")
def import_(
    prefix: Annotated[str, Argument(help="A folder in the store, or `.` for all of it.")],
    owner: Annotated[
        str | None, Option(help="The owner of new documents.", callback=_identifier)
    ] = None,
    tenant: Annotated[
        str | None,
        Option(help="The tenant of new documents. By default, the owner.", callback=_identifier),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(
            help="Leave these files and their documents alone: a name at any depth, or with a `/`, "
            "a path from the store's root, in which `*` crosses folders. May be repeated.",
            metavar="PATTERN",
        ),
    ] = None,
    prune: Annotated[
        bool, Option("--prune", help="Remove documents whose file has been gone for 30 days.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Go on even if many files are gone, and prune at once.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would change.")] = False,
) -> None:
    """Queue every file under a prefix of THUMBNAILER_SOURCE_STORE, and mark the vanished.

    A key of over 255 characters gets the id of its first 190, `~`, and its SHA-256 in hex. Existing
    documents keep their owner and tenant. What systems and editors leave behind, such as .DS_Store,
    lock files and waste baskets, is passed over.

    It skips and names a folder that it may not read, an S3 key with a control character or a `.` or
    `..` segment, a file whose id another document has, and a document that is locked. It then exits
    with 1, as it does after holding back a folder that has lost most of its files. If the whole
    prefix has, or the store is down, it marks nothing and exits with 2.

    --prune never removes a document whose id is not its key, as your application submitted that.
    """
    from ..library.backfill import ImportOptions
    from . import admin, importing

    if not (owner or tenant):
        exit_with_error("Give --owner, --tenant or both.")
    options = ImportOptions(
        prefix=prefix,
        owner=owner,
        tenant=tenant,
        exclude=exclude or (),
        prune=prune,
        force=force,
        dry_run=dry_run,
    )
    admin.run(partial(importing.import_prefix, options=options))
