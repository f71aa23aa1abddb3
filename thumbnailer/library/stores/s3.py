import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import IO

import obstore.store
from obstore.exceptions import BaseError, InvalidPathError

from ...errors import ConfigurationError, Unavailable
from ...logs import describe
from .store import Listed, SourceMissing, SourceTooLarge, no_such_object, require_valid_key

CHUNK_BYTES = 2**20
# An empty folder, so that checking is one cheap request however large the bucket.
PROBE_PREFIX = ".thumbnailer-probe"


class S3Store:
    """Credentials, region and endpoint come from the usual AWS_* variables."""

    def __init__(self, url: str) -> None:
        bucket, _, prefix = url.removeprefix("s3://").partition("/")
        # Its 30 s is too short for a large file, and `client_options` would override every AWS_*.
        os.environ.setdefault("AWS_TIMEOUT", "120s")
        try:
            self._bucket = obstore.store.S3Store(
                bucket,
                prefix=prefix.strip("/") or None,
                # Its default is three minutes of retries, and the queue has its own.
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
            )
        except (BaseError, ValueError) as error:
            message = f"THUMBNAILER_SOURCE_STORE or an AWS_* variable is wrong: {describe(error)}."
            raise ConfigurationError(message) from None

    async def check(self) -> None:
        with _outages():
            await self._bucket.list_with_delimiter_async(PROBE_PREFIX)

    async def copy(self, key: str, target: IO[bytes], limit: int) -> None:
        require_valid_key(key)
        with _outages():
            try:
                if (await self._bucket.head_async(key))["size"] > limit:
                    raise SourceTooLarge
                async for chunk in (await self._bucket.get_async(key)).stream(CHUNK_BYTES):
                    target.write(chunk)
                    if target.tell() > limit:  # it was replaced since we asked
                        raise SourceTooLarge
            except FileNotFoundError:
                await self.check()  # an absent bucket answers 404 too
                raise no_such_object() from None
            except (InvalidPathError, ValueError):
                raise SourceMissing(
                    "The key has characters that the store cannot address."
                ) from None

    async def list(self, prefix: str) -> AsyncIterator[Listed]:
        with _outages():
            if prefix:
                with suppress(FileNotFoundError):
                    yield _listed(await self._bucket.head_async(prefix))
            try:
                async for page in self._bucket.list(prefix or None, chunk_size=1000):
                    for each in page:
                        if each["size"] or await self._is_file(each["path"]):
                            yield _listed(each)
            except InvalidPathError as error:
                # obstore drops the whole page that has such a key, so we cannot step over it.
                reason = str(error).splitlines()[0]
                advice = "Rename that object, or import the folders beside it."
                raise ConfigurationError(
                    f"The bucket cannot be listed: {reason!r}. {advice}"
                ) from None

    async def _is_file(self, key: str) -> bool:
        """Consoles mark a folder with an empty `name/`, which is listed as `name`."""
        with suppress(FileNotFoundError):
            return bool(key and await self._bucket.head_async(key))
        return False


def _listed(found: "obstore.ObjectMeta") -> Listed:
    version = found["e_tag"] or f"{found['size']}-{found['last_modified'].isoformat()}"
    return Listed(found["path"], version.strip('"'))


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise Unavailable(f"The bucket cannot be read: {describe(error)}.") from None
