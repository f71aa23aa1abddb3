"""Who may view what, and who is asking."""

from ..database import DocumentPool
from ..errors import ConfigurationError
from ..settings import Settings
from .interface import PROBE_NAME, Access, Action
from .sql import FunctionAccess, GrantsAccess

__all__ = ["PROBE_NAME", "Access", "Action", "open_access"]


def open_access(settings: Settings, pool: DocumentPool) -> Access:
    if settings.access == "grants":
        return GrantsAccess(pool, settings.access_timeout)
    if settings.access_function:
        return FunctionAccess(pool, settings.access_timeout, settings.access_function)
    if settings.access_url and settings.access_token:
        # It is imported here so that commands load aiohttp only if they use it.
        from .http import HttpAccess

        token = settings.access_token.get_secret_value()
        return HttpAccess(settings.access_url, token, settings.access_timeout)
    try:
        from .spicedb import SpiceDBAccess
    except ImportError:
        raise ConfigurationError("THUMBNAILER_ACCESS=spicedb needs the `spicedb` extra.") from None
    return SpiceDBAccess(settings)
