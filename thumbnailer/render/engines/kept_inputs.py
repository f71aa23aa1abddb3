"""Saves what an engine is given, so that a wrong image can be traced to us or to the engine."""

import hashlib
from pathlib import Path

from ..messages import Message, OpenInConverter, OpenInTab, ShowWebPage


def keep_input(task: Message, folder: str) -> str:
    """Return a note of what was saved. A task with no payload gives the engine the file itself."""
    match task:
        case OpenInTab(payload=payload) if payload:
            engine, extension = "chromium", task.script
        case ShowWebPage():
            engine, extension = "chromium", "html"
        case OpenInConverter(payload=payload) if payload:
            engine, extension = "libreoffice", task.extension
        case _:
            return ""
    path = Path(folder, f"{engine}-{hashlib.sha256(task.payload).hexdigest()[:8]}.{extension}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(task.payload)
    return f"kept: {path}"
