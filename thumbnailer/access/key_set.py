"""An identity provider's signing keys (JWKS)."""

import asyncio
import math
import time

import aiohttp
import jwt
import structlog

from ..database import describe
from ..errors import Unavailable

FETCH_TIMEOUT = 3
REFRESH_AFTER = 300
# Anyone can send an unknown key id, and must not be able to make us hammer the provider.
PAUSE_AFTER_SUCCESS = 30
PAUSE_AFTER_FAILURE = 2

log = structlog.get_logger()


class KeySet:
    """Concurrent callers share one fetch. A known key is returned at once, even if a refresh is due
    or fails.
    """

    def __init__(self, url: str) -> None:
        self._url = url
        self._keys: dict[str | int, jwt.PyJWK] = {}
        self._failure: str | None = None
        self._fetched_at = -math.inf
        self._fetching: asyncio.Task[None] | None = None

    async def find(self, key_id: object) -> jwt.PyJWK | None:
        age = time.monotonic() - self._fetched_at
        is_known = self._key(key_id) is not None
        pause = REFRESH_AFTER if is_known else PAUSE_AFTER_SUCCESS
        if age > (PAUSE_AFTER_FAILURE if self._failure else pause) and not self._fetching:
            self._fetching = asyncio.create_task(self._refresh())
        if not is_known:
            if self._fetching:
                await asyncio.shield(self._fetching)
            if self._failure:
                raise Unavailable("The signing keys cannot be fetched.", cause=self._failure)
        return self._key(key_id)

    def _key(self, key_id: object) -> jwt.PyJWK | None:
        """A token need not name its key if there is only one."""
        if key_id is None and len(self._keys) == 1:
            return next(iter(self._keys.values()))
        return self._keys.get(key_id) if isinstance(key_id, str) else None

    async def count(self) -> int:
        await self.find(None)
        return len(self._keys)

    async def _refresh(self) -> None:
        try:
            self._keys, self._failure = await self._download(), None
        except Exception as error:  # Whatever a wrong URL answers, the caller is not at fault.
            is_status = isinstance(error, Unavailable)
            self._failure = str(error) if is_status else describe(error)
            log.error("THUMBNAILER_JWKS_URL gave no keys", cause=self._failure)
        finally:
            self._fetched_at, self._fetching = time.monotonic(), None

    async def _download(self) -> dict[str | int, jwt.PyJWK]:
        async with (
            asyncio.timeout(FETCH_TIMEOUT),
            aiohttp.ClientSession(trust_env=True) as session,
            session.get(self._url, allow_redirects=False) as response,
        ):
            if response.status != 200:
                raise Unavailable(f"HTTP {response.status}")
            keys = jwt.PyJWKSet.from_dict(await response.json(content_type=None))
        signing = (key for key in keys.keys if key.public_key_use != "enc")
        return {key.key_id or position: key for position, key in enumerate(signing)}
