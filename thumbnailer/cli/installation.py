"""Finds the database and the secret, in the settings or else in the data folder."""

import os
import secrets
import tempfile
from collections.abc import Callable, Coroutine
from contextlib import nullcontext, suppress
from typing import NoReturn

import psycopg

from ..database import describe
from ..database.private import PrivateCluster
from ..errors import ConfigurationError
from ..logs import configure_logs
from ..settings import Settings, is_weak_secret
from .running import exit_with_error, run

# The default subject with the private database.
LOCAL_SUBJECT = "local"

Command = Callable[[str], Coroutine[None, None, int | None]]


def require_database(settings: Settings) -> None:
    if not settings.database_url and not settings.private_database:
        exit_with_error("THUMBNAILER_DATABASE_URL is not set.")


def run_with_database(settings: Settings, command: Command) -> NoReturn:
    """Run a command that takes the database's URL."""
    configure_logs(settings.log_level)
    require_database(settings)
    try:
        with (
            nullcontext(settings.database_url.get_secret_value())
            if settings.database_url
            else PrivateCluster(settings.data_dir).in_use()
        ) as url:
            run(command(url))
    except ConfigurationError as error:
        exit_with_error(error)
    except psycopg.Error as error:
        exit_with_error(f"The database failed: {describe(error)}.")


def find_secret(settings: Settings) -> str:
    if settings.secret:
        return settings.secret.get_secret_value()
    if settings.database_url or not settings.private_database:
        exit_with_error("THUMBNAILER_SECRET is not set. Make one with `openssl rand -hex 32`.")
    path = settings.data_dir / "secret"
    try:
        if not path.exists():
            settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o711)
            with tempfile.NamedTemporaryFile("w", dir=settings.data_dir) as draft:
                draft.write(secrets.token_hex(32))
                draft.flush()
                with suppress(FileExistsError):  # Another command may have written a secret first.
                    os.link(draft.name, path)
        secret = path.read_text().strip()
    except OSError as error:
        exit_with_error(
            f"THUMBNAILER_DATA_DIR ({settings.data_dir}) cannot be used: {error.strerror}."
        )
    if is_weak_secret(secret):
        exit_with_error(f"The secret in {path} is too weak. Delete the file to get a new one.")
    return secret
