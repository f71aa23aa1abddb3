"""What the worker and the API both depend on."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

import psycopg

from pgboss_consumer import Jobs, job_pool

from .access import Access, open_access
from .database import DocumentPool, describe
from .errors import Unavailable
from .library.migrate import Migrate, check_not_newer, prepare
from .library.probes import check_store, probe_access
from .library.stores import Store, open_store
from .render.errors import as_error
from .render.temporary import check_temporary_space
from .settings import Settings

CHECK_TIMEOUT = 8

Check = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Services:
    settings: Settings
    pool: DocumentPool
    jobs: Jobs
    access: Access
    store: Store | None

    @property
    def checks(self) -> dict[str, Check]:
        """For the things that every document and every request needs."""
        return {
            "database": self.pool.check,
            "version": partial(check_not_newer, self.pool),
            "access": partial(probe_access, self.pool, self.access),
            "tmp": check_temporary_space,
        }

    async def problems(self) -> dict[str, str]:
        return await run_checks(self.checks)

    async def reject_misconfiguration(self) -> None:
        """Raise if a setting is wrong. In an outage we start anyway, and wait for it to pass."""
        for check in self.access.check, partial(check_store, self.pool, self.store):
            with suppress(Unavailable, psycopg.Error, TimeoutError):
                async with asyncio.timeout(CHECK_TIMEOUT):
                    await check()


@asynccontextmanager
async def open_services(
    url: str, settings: Settings, migrate: Migrate, *, set_queues: bool = False
) -> AsyncIterator[Services]:
    migrate = migrate if settings.auto_migrate else Migrate.NEVER
    schema = await prepare(url, settings, migrate, set_queues=set_queues)
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(DocumentPool(url, settings.pool_size))
        queue_pool = await stack.enter_async_context(job_pool(url, 4))
        access = open_access(settings, pool)
        stack.push_async_callback(access.close)
        if store := open_store(settings.source_store, pool, settings.max_file_bytes):
            stack.push_async_callback(store.close)
        yield Services(settings, pool, Jobs(queue_pool, schema), access, store)


async def run_checks(checks: Mapping[str, Check]) -> dict[str, str]:
    """Run the checks together, and return the reason for each one that fails."""
    reasons = await asyncio.gather(*map(_failure, checks.values()))
    return {name: reason for name, reason in zip(checks, reasons, strict=True) if reason}


async def _failure(check: Check) -> str | None:
    try:
        async with asyncio.timeout(CHECK_TIMEOUT):
            await check()
    except psycopg.Error as error:
        return f"{describe(error)}."
    except TimeoutError:
        return "It did not answer in time."
    except Exception as error:
        return as_error(error).message_and_cause
    return None
