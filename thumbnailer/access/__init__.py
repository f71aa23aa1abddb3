"""Who may view what, and who is asking."""

from collections.abc import Sequence
from typing import Protocol

from pgboss_consumer.database import Connection, Pool

from ..errors import ConfigurationError
from ..settings import Settings
from .sql import FunctionAccess, GrantsAccess


class Access(Protocol):
    async def viewable(
        self, subject: str, ids: Sequence[str], connection: Connection | None = None
    ) -> set[str]:
        """Which of these documents may this subject view now? Never cached.

        Raises `Unavailable` rather than guess. A back end in our own database uses
        `connection`, if given, to answer within the caller's transaction.
        """

    async def check(self) -> None:
        """Raise `Unavailable` if it is down, or `ConfigurationError` if it can never answer."""

    async def close(self) -> None: ...


def open_access(settings: Settings, pool: Pool) -> Access:
    if settings.access == "grants":
        return GrantsAccess(pool, settings.access_timeout)
    if settings.access_function:
        return FunctionAccess(pool, settings.access_timeout, settings.access_function)
    if settings.access_url and settings.access_token:
        from .http import HttpAccess  # so that the commands load aiohttp only if it is used

        token = settings.access_token.get_secret_value()
        return HttpAccess(settings.access_url, token, settings.access_timeout)
    try:
        from .spicedb import SpiceDBAccess
    except ImportError:
        raise ConfigurationError("THUMBNAILER_ACCESS=spicedb needs the `spicedb` extra.") from None
    return SpiceDBAccess(settings)
