"""What every access back end provides."""

from collections.abc import Sequence
from typing import Literal, Protocol

from ..database import Connection

# The subject, and the id, in a question that is asked only to see whether an answer comes.
PROBE_NAME = "thumbnailer-probe"

Action = Literal["thumbnail", "pages"]
"""What the subject wants to see. A document's details go with its thumbnail."""


class Access(Protocol):
    async def viewable(
        self, subject: str, ids: Sequence[str], action: Action, connection: Connection | None = None
    ) -> set[str]:
        """Return those of these documents that this subject may view now. Answers are never cached.

        If it cannot tell, it raises `Unavailable`. A back end in our own database uses
        `connection`, if given, to answer within the caller's transaction.
        """

    async def check(self) -> None:
        """Raise `Unavailable` if it is down, or `ConfigurationError` if it can never answer."""

    async def close(self) -> None: ...
