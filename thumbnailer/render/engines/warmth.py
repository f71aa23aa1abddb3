"""Which formats are worth a warmed child: each costs CPU, and about 100 MB."""

import time
from collections.abc import Container

MAX_WARM_FORMATS = 3


class Warmth:
    def __init__(self, formats: Container[str], lifetime: float) -> None:
        self._formats = formats
        self._lifetime = lifetime
        self._used_at: dict[str, float] = {}

    def note_use(self, format: str | None) -> None:
        if format is not None and format in self._formats:
            self._used_at[format] = time.monotonic()

    def wanted(self) -> list[str]:
        """The formats in recent use, the latest first."""
        since = time.monotonic() - self._lifetime
        latest = sorted(self._used_at, key=self._used_at.__getitem__, reverse=True)
        return [it for it in latest[:MAX_WARM_FORMATS] if self._used_at[it] > since]
