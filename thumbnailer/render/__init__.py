"""Bytes in, thumbnail out. Knows no database, queue or HTTP API."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import ErrorCode, RenderError, SetupError
from .formats.format import Family
from .formats.registry import FORMATS, RENDERER_VERSION
from .options import RenderOptions
from .thumbnail import Preview, Thumbnail

if TYPE_CHECKING:
    from .renderer import Renderer
    from .source import RangedFile
else:

    def __getattr__(name: str) -> type:
        """These two wait until they are wanted: a decoder starts sooner without asyncio."""
        if module := {"Renderer": ".renderer", "RangedFile": ".source"}.get(name):
            return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "FORMATS",
    "RENDERER_VERSION",
    "ErrorCode",
    "Family",
    "Preview",
    "RangedFile",
    "RenderError",
    "RenderOptions",
    "Renderer",
    "SetupError",
    "Thumbnail",
]
