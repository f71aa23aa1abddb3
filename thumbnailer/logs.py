"""Logs on standard error: JSON, or aligned text on a terminal."""

import logging
import sys
import traceback

import structlog
from structlog.typing import EventDict, Processor

from .database import describe
from .render.events import RENDERER_LOG


def configure_logs(level: str) -> None:
    is_terminal = sys.stderr.isatty()
    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("%H:%M:%S" if is_terminal else "iso", utc=not is_terminal),
        _exception_without_message,
    ]
    renderer = (
        structlog.dev.ConsoleRenderer() if is_terminal else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[*common, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=renderer, foreign_pre_chain=[*common, _renderer_fields]
        )
    )
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
    logging.getLogger(RENDERER_LOG).setLevel(level.upper())


def _renderer_fields(logger: logging.Logger, method: str, event: EventDict) -> EventDict:
    """Other libraries' extra fields are left out, as they could hold anything."""
    is_ours = event["_record"].name == RENDERER_LOG
    return structlog.stdlib.ExtraAdder()(logger, method, event) if is_ours else event


def _exception_without_message(_logger: object, _method: str, event: EventDict) -> EventDict:
    raised = event.pop("exc_info", None)
    raised = sys.exc_info() if raised is True else raised
    error = raised[1] if isinstance(raised, tuple) else raised
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)
        event["cause"] = describe(error)
        event["stack"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
    return event
