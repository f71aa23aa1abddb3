import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import aiohttp
from aiobotocore.config import AioConfig
from aiobotocore.session import get_session
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from pgboss_consumer import describe

from ...errors import ConfigurationError, Unavailable
from .store import (
    STALL_TIMEOUT,
    IsWanted,
    Listed,
    Listing,
    Skipped,
    SourceMissing,
    Target,
    everything,
    is_valid_key,
    require_valid_key,
)

CHUNK_BYTES = 2**20
# The queue has retries of its own.
CONFIG = AioConfig(
    connect_timeout=5, read_timeout=30, retries={"mode": "standard", "total_max_attempts": 2}
)
NO_SUCH_KEY = ("404", "NoSuchKey", "KeyTooLongError")
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")


class S3Store:
    """Credentials, region and endpoint come from the usual AWS_* variables."""

    stall_timeout = STALL_TIMEOUT
    has_ranges = True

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
        try:
            async with self._client() as client:
                await client.list_objects_v2(Bucket=self._bucket, Prefix=self._root, MaxKeys=1)
        except SourceMissing:
            raise Unavailable("The bucket cannot be read: 404. Is AWS_ENDPOINT right?") from None

    async def copy(self, key: str, target: Target, part: range | None = None) -> None:
        async with self._object(key) as (client, address):
            if part:
                address["Range"] = f"bytes={part.start}-{part.stop - 1}"
            try:
                found = await client.get_object(**address)
            except ClientError as error:
                if error.response.get("Error", {}).get("Code") != "InvalidRange":
                    raise
                return  # an empty file has no first byte
            async with found["Body"] as body:
                whole = found.get("ContentRange", "").partition("/")[2]
                target.expect(int(whole or found["ContentLength"]))
                async for chunk in body.iter_chunks(CHUNK_BYTES):
                    target.write(chunk)

    async def require(self, key: str) -> None:
        await self._version(key)

    async def list(self, prefix: str, is_wanted: IsWanted = everything) -> Listing:
        if prefix and is_wanted(prefix):
            with suppress(SourceMissing):
                yield Listed(prefix, await self._version(prefix))
        folder = self._root + f"{prefix}/".lstrip("/")
        async with self._client() as client:
            pages = client.get_paginator("list_objects_v2")
            async for page in pages.paginate(Bucket=self._bucket, Prefix=folder):
                for each in page.get("Contents", ()):
                    key = each["Key"].removeprefix(self._root)
                    if not is_wanted(key):
                        continue
                    if is_valid_key(key) and not CONTROL_CHARACTER.search(key):
                        yield Listed(key, _version_of(each))
                    elif each["Size"] or not each["Key"].endswith("/"):  # else a folder's marker
                        yield Skipped(key, "its key is not a plain path")

    async def close(self) -> None:
        await self._stack.aclose()

    async def _open(self) -> Any:
        session = get_session()
        if not await session.get_credentials():  # a client would keep that answer for good
            raise NoCredentialsError
        region = os.environ.get("AWS_REGION")
        try:
            return await self._stack.enter_async_context(
                session.create_client("s3", region, endpoint_url=self._endpoint, config=CONFIG)
            )
        except ValueError:
            raise ConfigurationError("AWS_ENDPOINT or AWS_REGION is malformed.") from None

    async def _version(self, key: str) -> str:
        async with self._object(key) as (client, address):
            return _version_of(await client.head_object(**address))

    @asynccontextmanager
    async def _object(self, key: str) -> AsyncIterator[tuple[Any, dict[str, str]]]:
        require_valid_key(key)
        try:
            async with self._client() as client:
                yield client, {"Bucket": self._bucket, "Key": self._root + key}
        except SourceMissing:
            await self.check()  # an absent bucket or a wrong server answers 404 too
            raise

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Any]:
        try:
            async with self._opening:
                self._opened = self._opened or await self._open()
            yield self._opened
        except ClientError as error:
            # Its code only: its message can quote a key or a signature.
            code = error.response.get("Error", {}).get("Code")
            if code in NO_SUCH_KEY:
                raise SourceMissing from None
            raise Unavailable(f"The bucket cannot be read: {code}.") from None
        except (BotoCoreError, aiohttp.ClientError, TimeoutError) as error:
            # Such as NoCredentialsError; or EndpointConnectionError, and the socket's own error.
            causes = [error, getattr(error, "kwargs", {}).get("error")]
            causes.append(getattr(causes[-1], "os_error", None))
            reason = ", ".join(describe(each) for each in causes if isinstance(each, Exception))
            raise Unavailable(f"The bucket cannot be read: {reason}.") from None


def _version_of(found: dict[str, Any]) -> str:
    return str(found.get("ETag") or found["LastModified"].isoformat()).strip('"')
