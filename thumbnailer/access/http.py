"""Access rules that live in the application's code, behind one route."""

import asyncio
from collections.abc import Sequence

import aiohttp
from pydantic import BaseModel, ValidationError

from ..database import Connection, describe
from ..errors import ConfigurationError, Unavailable
from .interface import PROBE_NAME, Action

# This is several times what a full batch of the longest ids takes.
MAX_ANSWER_BYTES = 2**21
MISCONFIGURED = (*range(300, 400), 401, 403, 404, 405)
WRONG_ANSWER = "Permissions cannot be checked: the application answers {}."


class RouteAnswer(BaseModel, coerce_numbers_to_str=True):
    ids: list[str]


class HttpAccess:
    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {token}", "Accept": "application/json"},
            # Otherwise a session cookie that was set for one subject would be sent for the next.
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def viewable(
        self, subject: str, ids: Sequence[str], action: Action, connection: Connection | None = None
    ) -> set[str]:
        try:
            return await self._allowed(subject, ids, action) & set(ids) if ids else set()
        except ConfigurationError as error:
            # It may be wrong only for now, or only for these ids.
            raise Unavailable(error.message) from None

    async def check(self) -> None:
        try:
            await self._allowed(PROBE_NAME, [], "thumbnail")
        except ConfigurationError as error:
            advice = "Check THUMBNAILER_ACCESS_URL and THUMBNAILER_ACCESS_TOKEN."
            raise ConfigurationError(f"{error.message} {advice}") from None

    async def close(self) -> None:
        await self._session.close()

    async def _allowed(self, subject: str, ids: Sequence[str], action: Action) -> set[str]:
        question = {"subject": subject, "ids": list(ids), "action": action}
        try:
            async with asyncio.timeout(self._timeout):
                try:
                    return await self._ask(question)
                except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                    # The application may just have closed an idle connection.
                    return await self._ask(question)
        except TimeoutError:
            message = f"Permissions cannot be checked: no answer in {self._timeout:g} s."
            raise Unavailable(message) from None
        except aiohttp.ClientError as error:
            message = "Permissions cannot be checked: the application does not answer."
            raise Unavailable(message, cause=describe(getattr(error, "os_error", error))) from None

    async def _ask(self, question: object) -> set[str]:
        async with self._session.post(self._url, json=question, allow_redirects=False) as response:
            if (status := response.status) != 200:
                kind = ConfigurationError if status in MISCONFIGURED else Unavailable
                raise kind(WRONG_ANSWER.format(f"HTTP {status}"))
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise ConfigurationError(
                        WRONG_ANSWER.format("with a body whose length is over the limit")
                    )
        try:
            return set(RouteAnswer.model_validate_json(body).ids)
        except ValidationError:
            raise ConfigurationError(WRONG_ANSWER.format('with no {"ids": [...]}')) from None
