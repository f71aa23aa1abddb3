"""`thumbnailer import`."""

import sys
from dataclasses import dataclass, replace

from ..errors import ConfigurationError, ThumbnailerError
from ..library.backfill import Backfill, ImportOptions
from ..library.migrate import Migrate
from ..library.probes import check_store
from ..library.stores import is_valid_key
from ..services import open_services
from ..settings import Settings
from .admin import print_counts
from .progress import Advance, progress_bar
from .running import FAILED, terminal_safe

WOULD_BE = {"vanished": "marked as vanished"}


@dataclass
class Printer:
    advance: Advance
    is_dry_run: bool

    def progressed(self, files: int) -> None:
        self.advance(files)

    def changed(self, key: str, outcome: str) -> None:
        if self.is_dry_run:
            print(terminal_safe(f"{key}: would be {WOULD_BE.get(outcome, outcome)}."))

    def skipped(self, key: str, reason: str) -> None:
        print(terminal_safe(f"{key}: skipped, as {reason}."), file=sys.stderr)

    def held_back(self, folder: str, gone: int, documents: int) -> None:
        message = (
            f"{folder}/: held back, as the files of {gone:,} of its {documents:,} documents are "
            "gone. Is it mounted? If they are gone for good, add --force."
        )
        print(terminal_safe(message), file=sys.stderr)


async def import_prefix(url: str, settings: Settings, options: ImportOptions) -> int:
    prefix = "" if options.prefix == "." else options.prefix.removeprefix("./").strip("/")
    if prefix and not is_valid_key(prefix):
        raise ConfigurationError("PREFIX must be a path inside the store.")
    options = replace(options, prefix=prefix, queues=settings.backfill)
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        if not (store := services.store):
            raise ConfigurationError("THUMBNAILER_SOURCE_STORE is not set.")
        try:
            await check_store(services.pool, store)
            with progress_bar("Importing", None, or_line_every=10_000) as advance:
                backfill = Backfill(
                    services.pool, store, options, Printer(advance, options.dry_run)
                )
                counts = await backfill.run()
        except ConfigurationError:
            raise
        except ThumbnailerError as error:
            raise ConfigurationError(
                f"{terminal_safe(error.message_and_cause)} Run it again to go on."
            ) from None
    if not counts.total():
        print("The store has no files to import under this prefix.", file=sys.stderr)
        return FAILED
    print_counts(counts)
    if options.dry_run:
        print("This was a dry run: nothing was changed.")
    return FAILED if counts["skipped"] or counts["held back"] else 0
