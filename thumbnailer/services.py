"""What the worker and the API both depend on."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import psycopg

from pgboss_consumer import Jobs, describe, job_pool
from pgboss_consumer.database import Pool

from .access import Access, open_access
from .errors import ConfigurationError, Unavailable
from .library.schema import prepare
from .library.stores import Store, open_store
from .settings import Settings

CHECK_TIMEOUT = 8
PING_TIMEOUT = 2

Check = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Services:
    settings: Settings
    pool: Pool
    jobs: Jobs
    access: Access
    store: Store | None

    async def problems(self, *, with_store: bool) -> dict[str, str]:
        """What is down, and why."""
        checks: dict[str, Check] = {"database": self._ping, "access": self.access.check}
        if with_store and self.store:
            checks["store"] = self.store.check
        reasons = await asyncio.gather(*map(_problem, checks.values()))
        return {name: reason for name, reason in zip(checks, reasons, strict=True) if reason}

    async def reject_misconfiguration(self) -> None:
        """An outage passes, so we start and wait for it. A wrong name does not."""
        for check in [self.access.check, *([self.store.check] if self.store else [])]:
            with suppress(Unavailable, psycopg.Error, TimeoutError):
                async with asyncio.timeout(CHECK_TIMEOUT):
                    await check()

    async def _ping(self) -> None:
        await self.pool.fetch("SELECT 1", timeout=PING_TIMEOUT)


@asynccontextmanager
async def open_services(
    url: str, settings: Settings, *, for_worker: bool
) -> AsyncIterator[Services]:
    schema = await prepare(url, settings, migrate=settings.auto_migrate, set_queues=for_worker)
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(Pool(url, settings.pool_size))
        queue_pool = await stack.enter_async_context(job_pool(url, 4))
        access = open_access(settings, pool)
        stack.push_async_callback(access.close)
        if store := open_store(settings.source_store, pool):
            stack.push_async_callback(store.close)
        yield Services(settings, pool, Jobs(queue_pool, schema), access, store)


async def _problem(check: Check) -> str | None:
    try:
        async with asyncio.timeout(CHECK_TIMEOUT):
            await check()
    except (Unavailable, ConfigurationError) as error:
        return str(error)
    except (psycopg.Error, TimeoutError) as error:
        return f"No answer: {describe(error)}."
    return None
