"""Turns the renderer's events into metrics and spans."""

from collections.abc import Callable

from .. import metrics, tracing
from ..errors import Fault, ThumbnailerError
from ..render.events import EngineEvents
from ..render.thumbnail import EngineName


class CountedEvents(EngineEvents):
    def __init__(self, on_libreoffice_trouble: Callable[[], None]) -> None:
        self._on_libreoffice_trouble = on_libreoffice_trouble

    def started(self, engine: EngineName, reason: str) -> None:
        super().started(engine, reason)
        metrics.ENGINE_STARTS.labels(engine, reason).inc()
        if engine == "chromium":
            metrics.BROWSER_STARTS.labels(reason).inc()

    def failed(self, engine: EngineName, error: ThumbnailerError) -> None:
        super().failed(engine, error)
        metrics.ENGINE_FAILURES.labels(engine, error.code).inc()
        # A file that only wanted LibreOffice still gets its cover, so no failed job would show it.
        if engine == "libreoffice" and error.fault is Fault.MACHINE:
            self._on_libreoffice_trouble()

    def stage_ended(self, stage: str, seconds: float) -> None:
        tracing.record(stage, seconds)

    def fell_back(self, format: str, cause: str) -> None:
        super().fell_back(format, cause)
        metrics.FALLBACKS.labels(format).inc()
