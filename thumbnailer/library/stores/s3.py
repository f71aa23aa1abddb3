import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import IO, Any

import aiohttp
from aiobotocore.config import AioConfig
from aiobotocore.session import get_session
from botocore.exceptions import BotoCoreError, ClientError

from ...errors import ConfigurationError, Unavailable
from .store import Listed, SourceMissing, SourceTooLarge, no_such_object, require_valid_key

CHUNK_BYTES = 2**20
STALL_TIMEOUT = 5
# The queue has retries of its own.
CONFIG = AioConfig(
    connect_timeout=STALL_TIMEOUT,
    read_timeout=STALL_TIMEOUT,
    retries={"mode": "standard", "total_max_attempts": 2},
)
NO_SUCH_KEY = ("404", "NoSuchKey", "KeyTooLongError")


class S3Store:
    """Credentials, region and endpoint come from the usual AWS_* variables."""

    def __init__(self, url: str) -> None:
        self._bucket, _, root = url.removeprefix("s3://").partition("/")
        self._root = f"{root.strip('/')}/".lstrip("/")
        self._endpoint = os.environ.get("AWS_ENDPOINT") or os.environ.get("AWS_ENDPOINT_URL")
        allows_http = os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1")
        if (self._endpoint or "").startswith("http://") and not allows_http:
            raise ConfigurationError("AWS_ENDPOINT is plain HTTP, which needs AWS_ALLOW_HTTP=true.")
        self._opened: Any = None
        self._opening = asyncio.Lock()
        self._stack = AsyncExitStack()

    async def check(self) -> None:
        async with self._client() as client:
            await client.list_objects_v2(Bucket=self._bucket, Prefix=self._root, MaxKeys=1)

    async def copy(self, key: str, target: IO[bytes], limit: int) -> None:
        require_valid_key(key)
        async with self._client() as client:
            found = await client.get_object(Bucket=self._bucket, Key=self._root + key)
            async with found["Body"] as body:
                if found["ContentLength"] > limit:
                    raise SourceTooLarge
                async for chunk in body.iter_chunks(CHUNK_BYTES):
                    target.write(chunk)

    async def list(self, prefix: str) -> AsyncIterator[Listed]:
        if prefix:
            with suppress(SourceMissing):
                async with self._client() as client:
                    found = await client.head_object(Bucket=self._bucket, Key=self._root + prefix)
                yield Listed(prefix, found["ETag"].strip('"'))
        folder = self._root + f"{prefix}/".lstrip("/")
        async with self._client() as client:
            pages = client.get_paginator("list_objects_v2")
            async for page in pages.paginate(Bucket=self._bucket, Prefix=folder):
                for each in page.get("Contents", ()):
                    if each["Size"] or not each["Key"].endswith("/"):  # else a folder's marker
                        yield Listed(each["Key"].removeprefix(self._root), each["ETag"].strip('"'))

    async def close(self) -> None:
        await self._stack.aclose()

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Any]:
        try:
            async with self._opening:  # finding credentials can fail, and is then tried again
                self._opened = self._opened or await self._stack.enter_async_context(
                    get_session().create_client(
                        "s3",
                        os.environ.get("AWS_REGION"),
                        endpoint_url=self._endpoint,
                        config=CONFIG,
                    )
                )
            yield self._opened
        except ClientError as error:
            # Its code only: its message can quote a key or a signature.
            code = error.response.get("Error", {}).get("Code")
            if code in NO_SUCH_KEY:
                raise no_such_object() from None
            raise Unavailable(f"The bucket cannot be read: {code}.") from None
        except (BotoCoreError, aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"The bucket cannot be read: {type(error).__name__}.") from None
