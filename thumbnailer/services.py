"""What the worker and the API both depend on."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import psycopg

from pgboss_consumer import Jobs, describe, job_pool
from pgboss_consumer.database import Pool

from .access import Access, open_access
from .errors import ThumbnailerError, Unavailable
from .library.migrate import Migrate, prepare
from .library.originals import Originals
from .library.stores import open_store
from .library.temporary import check_temporary_space
from .settings import Settings

CHECK_TIMEOUT = 8

Check = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Services:
    settings: Settings
    pool: Pool
    jobs: Jobs
    access: Access
    originals: Originals

    async def problems(self) -> dict[str, str]:
        """What is down, and why, of the things that every document needs."""
        return await run_checks(
            {"database": self.pool.check, "access": self.access.check, "tmp": check_temporary_space}
        )

    async def reject_misconfiguration(self) -> None:
        """An outage passes, so we start and wait for it. A wrong name does not."""
        for check in self.access.check, self.originals.check_store:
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
        pool = await stack.enter_async_context(Pool(url, settings.pool_size))
        queue_pool = await stack.enter_async_context(job_pool(url, 4))
        access = open_access(settings, pool)
        stack.push_async_callback(access.close)
        if store := open_store(settings.source_store, pool):
            stack.push_async_callback(store.close)
        yield Services(settings, pool, Jobs(queue_pool, schema), access, Originals(pool, store))


async def run_checks(checks: Mapping[str, Check]) -> dict[str, str]:
    """Return the reason for each that fails."""
    reasons = await asyncio.gather(*map(_failure, checks.values()))
    return {name: reason for name, reason in zip(checks, reasons, strict=True) if reason}


async def _failure(check: Check) -> str | None:
    try:
        async with asyncio.timeout(CHECK_TIMEOUT):
            await check()
    except ThumbnailerError as error:
        return error.explained
    except psycopg.Error as error:
        return f"{describe(error)}."
    except TimeoutError:
        return f"No answer in {CHECK_TIMEOUT} s."
    return None
