"""What is down, and so which jobs this worker may claim."""

import asyncio

import structlog

from pgboss_consumer import describe

from ..errors import ThumbnailerError
from ..library import lifecycle
from ..render import Renderer
from ..services import Services, run_checks

log = structlog.get_logger()


class Outages:
    def __init__(self, services: Services, renderer: Renderer) -> None:
        self._services = services
        self._renderer = renderer
        self._stopping_all: dict[str, str] = {}
        self._stopping_stored: dict[str, str] = {}

    def claim_condition(self) -> str:
        return lifecycle.claim_condition(is_store_down=bool(self._stopping_stored))

    async def is_ready(self) -> bool:
        """Whether any document can be drawn."""
        # The browser last: waiting out another outage need not keep it open.
        problems = await self._services.problems() or await self._renderer_problems()
        _log_change(self._stopping_all, problems, "all documents")
        self._stopping_all = problems
        return not problems

    async def is_store_down(self) -> bool:
        problems = await self._store_problems()
        _log_change(self._stopping_stored, problems, "documents in the store")
        self._stopping_stored = problems
        return bool(problems)

    async def watch_store(self) -> None:
        """Notice when it is back, until cancelled."""
        while True:
            await asyncio.sleep(self._services.settings.poll_interval)
            if self._stopping_stored:
                await self.is_store_down()

    async def problems(self) -> dict[str, str]:
        """What claiming is paused for, and what the next job would find down."""
        shared, store = await asyncio.gather(self._services.problems(), self._store_problems())
        return self._stopping_all | self._stopping_stored | shared | store

    async def _store_problems(self) -> dict[str, str]:
        return await run_checks({"store": self._services.originals.check_store})

    async def _renderer_problems(self) -> dict[str, str]:
        try:
            await self._renderer.check()
        except ThumbnailerError as error:
            return {"renderer": error.explained}
        except OSError as error:
            return {"renderer": f"{describe(error)}."}
        return {}


def _log_change(before: dict[str, str], now: dict[str, str], scope: str) -> None:
    if now and now.keys() != before.keys():
        log.error("claiming paused", scope=scope, **now)
    elif before and not now:
        log.info("claiming resumed", scope=scope)
