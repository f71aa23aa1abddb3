"""Access rules that live in the application's code, behind one route."""

import asyncio
from collections.abc import Sequence

import aiohttp
from pydantic import BaseModel, ValidationError

from pgboss_consumer import describe
from pgboss_consumer.database import Connection

from ..errors import ConfigurationError, Unavailable

# Several times what the longest ids of a full batch take.
MAX_ANSWER_BYTES = 2**21
MISCONFIGURED = (*range(300, 400), 401, 403, 404, 405)


class Answer(BaseModel, coerce_numbers_to_str=True):
    ids: list[str]


class WrongAnswer(Unavailable):
    def __init__(self, what: str, *, is_misconfigured: bool) -> None:
        super().__init__(f"Permissions cannot be checked: the application answers {what}.")
        self.what = what
        self.is_misconfigured = is_misconfigured


class HttpAccess:
    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {token}", "Accept": "application/json"},
            # Or a session that the application began for one subject would go with the next.
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def viewable(
        self, subject: str, ids: Sequence[str], connection: Connection | None = None
    ) -> set[str]:
        return await self._allowed(subject, ids) & set(ids) if ids else set()

    async def check(self) -> None:
        try:
            await self._allowed("thumbnailer-probe", [])
        except WrongAnswer as error:
            if not error.is_misconfigured:
                raise
            raise ConfigurationError(
                f"THUMBNAILER_ACCESS_URL answers {error.what}. Check it, and _ACCESS_TOKEN."
            ) from None

    async def close(self) -> None:
        await self._session.close()

    async def _allowed(self, subject: str, ids: Sequence[str]) -> set[str]:
        question = {"subject": subject, "ids": list(ids)}
        try:
            async with asyncio.timeout(self._timeout):
                try:
                    return await self._ask(question)
                except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                    return await self._ask(question)  # it may just have closed an idle connection
        except TimeoutError:
            message = f"Permissions cannot be checked: no answer in {self._timeout:g} s."
            raise Unavailable(message) from None
        except aiohttp.ClientError as error:
            message = "Permissions cannot be checked: the application does not answer."
            raise Unavailable(message, cause=describe(getattr(error, "os_error", error))) from None

    async def _ask(self, question: object) -> set[str]:
        async with self._session.post(self._url, json=question, allow_redirects=False) as response:
            if (status := response.status) != 200:
                raise WrongAnswer(f"HTTP {status}", is_misconfigured=status in MISCONFIGURED)
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise WrongAnswer("at too great a length", is_misconfigured=True)
        try:
            return set(Answer.model_validate_json(body).ids)
        except ValidationError:
            raise WrongAnswer('with no {"ids": [...]}', is_misconfigured=True) from None
