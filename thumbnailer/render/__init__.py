"""Turns a file into a thumbnail. This package knows nothing of the database or the HTTP API."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import ErrorCode, Fault, RenderError, SetupError
from .formats.format import Family
from .formats.registry import FORMATS, RENDERER_VERSION
from .options import RenderOptions
from .thumbnail import Preview, Thumbnail

if TYPE_CHECKING:
    from .renderer import Renderer
else:

    def __getattr__(name: str) -> type:
        """Import `Renderer` only when it is used: a decoder starts sooner without asyncio."""
        if name == "Renderer":
            return import_module(".renderer", __name__).Renderer
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "FORMATS",
    "RENDERER_VERSION",
    "ErrorCode",
    "Family",
    "Fault",
    "Preview",
    "RenderError",
    "RenderOptions",
    "Renderer",
    "SetupError",
    "Thumbnail",
]
