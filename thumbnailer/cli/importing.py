"""`thumbnailer import`."""

import sys
from dataclasses import replace

from ..errors import ConfigurationError, Unavailable
from ..library.backfill import Backfill, ImportOptions
from ..library.migrate import Migrate
from ..library.stores import SourceMissing, is_valid_key
from ..services import open_services
from ..settings import Settings
from .admin import print_counts
from .progress import progress_bar
from .running import FAILED, literal

WOULD_BE = {"queued": "queued", "vanished": "marked as vanished", "removed": "removed"}


async def import_prefix(url: str, settings: Settings, options: ImportOptions) -> int:
    def on_change(key: str, outcome: str) -> None:
        if options.dry_run:
            print(literal(f"{key}: would be {WOULD_BE[outcome]}."))

    def on_skip(key: str, reason: str) -> None:
        print(literal(f"{key}: skipped, as {reason}."), file=sys.stderr)

    prefix = "" if options.prefix == "." else options.prefix.removeprefix("./").strip("/")
    if prefix and not is_valid_key(prefix):
        raise ConfigurationError("PREFIX must be a path inside the store.")
    options = replace(options, prefix=prefix)
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        if not (store := services.originals.store):
            raise ConfigurationError("THUMBNAILER_SOURCE_STORE is not set.")
        try:
            await services.originals.check_store()
            with progress_bar("Importing", None, or_line_every=10_000) as advance:
                backfill = Backfill(services.pool, store, options, advance, on_change, on_skip)
                counts = await backfill.run()
        except (Unavailable, SourceMissing) as error:
            raise ConfigurationError(f"{literal(error.explained)} Run it again to go on.") from None
    if not counts.total():
        print("The store has no files to import under this prefix.", file=sys.stderr)
        return FAILED
    print_counts(counts)
    if options.dry_run:
        print("This was a dry run: nothing was changed.")
    return FAILED if counts["skipped"] else 0
