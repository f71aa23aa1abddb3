"""Which formats are worth a warmed child: warming costs as much as drawing, and memory too."""

import time
from collections.abc import Mapping

MAX_WARM_FORMATS = 3


class Warmth:
    def __init__(self, passes: Mapping[str, int], lifetime: float) -> None:
        self._passes = passes
        self._lifetime = lifetime
        self._used_at: dict[str, float] = {}

    def note_use(self, format: str | None) -> None:
        if format is not None and self._passes.get(format):
            self._used_at[format] = time.monotonic()

    def wanted(self) -> dict[str, int]:
        """The formats in recent use, the latest first, and how often each draws its sample."""
        since = time.monotonic() - self._lifetime
        latest = sorted(self._used_at, key=self._used_at.__getitem__, reverse=True)
        return {
            it: self._passes[it] for it in latest[:MAX_WARM_FORMATS] if self._used_at[it] > since
        }
