"""`doctor`'s checks of the database, the store, access and tokens. They change nothing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress

from psycopg.errors import UndefinedTable

from ..access import open_access
from ..access.key_set import KeySet
from ..database import DocumentPool
from ..errors import ConfigurationError
from ..library import migrate
from ..library.probes import check_store
from ..library.stores import StoredFile, open_store
from ..services import CHECK_TIMEOUT
from ..settings import Settings

NO_DATABASE = "not checked, as THUMBNAILER_DATABASE_URL is not set"


async def database(settings: Settings) -> str:
    if not settings.database_url:
        return (
            f"the private one, in {settings.data_dir}" if settings.private_database else NO_DATABASE
        )
    found = await migrate.describe_database(settings.database_url.get_secret_value(), settings)
    async with _pool(settings) as pool:
        await pool.check()
    return found


async def store(settings: Settings) -> str:
    if not (address := settings.source_store):
        return "none; originals are kept in the database"
    is_function = address.startswith("sql:")
    if is_function and not settings.database_url:
        return NO_DATABASE
    async with _pool(settings) as pool, asyncio.timeout(CHECK_TIMEOUT):
        opened = open_store(address, pool, settings.max_file_bytes)
        assert opened
        try:
            await opened.check(may_be_empty=True)
            if is_function:
                return f"{address} answers"
            if settings.database_url:
                with suppress(UndefinedTable):  # The database is not migrated yet.
                    await check_store(pool, opened)
            async with aclosing(opened.list("")) as files:
                async for file in files:
                    # Reading needs a permission of its own.
                    if isinstance(file, StoredFile) and await opened.has_file(file.key):
                        return f"{address} can be listed and read"
            return f"{address} is empty. If it should have files, check its name and its mount"
        finally:
            await opened.close()


async def access(settings: Settings) -> str:
    if settings.access == "grants":
        return "by our own grants"
    if settings.access == "sql" and not settings.database_url:
        return NO_DATABASE
    async with _pool(settings) as pool:
        opened = open_access(settings, pool)
        try:
            await opened.check()
        finally:
            await opened.close()
    return f"the {settings.access} back end answers"


async def tokens(settings: Settings) -> str:
    if not settings.jwks_url:
        return "only tokens signed with our secret are accepted"
    if not (count := await KeySet(settings.jwks_url).count()):
        raise ConfigurationError("THUMBNAILER_JWKS_URL has no signing key with a `kid`.")
    return f"THUMBNAILER_JWKS_URL has {count} signing key{'s' if count > 1 else ''}"


CHECKS = {"database": database, "store": store, "access": access, "tokens": tokens}


@asynccontextmanager
async def _pool(settings: Settings) -> AsyncIterator[DocumentPool]:
    """With no URL the pool is never opened, and so connects nowhere."""
    url = settings.database_url
    async with AsyncExitStack() as stack:
        pool = DocumentPool(url.get_secret_value() if url else "", 1)
        yield await stack.enter_async_context(pool) if url else pool
