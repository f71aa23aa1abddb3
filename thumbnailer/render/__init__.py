"""Turns a file into a thumbnail. This package knows nothing of the database or the HTTP API."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import ErrorCode, Fault, RenderError, SetupError
from .formats.format import Family
from .formats.registry import FORMATS, RENDERER_VERSION
from .options import RenderOptions
from .thumbnail import OutlineEntry, PageFormat, PageText, PictureFormat, Preview, Thumbnail

if TYPE_CHECKING:
    from .blocking import BlockingRenderer
    from .document import Document
    from .renderer import Renderer
else:

    def __getattr__(name: str) -> type:
        """Import these only when they are used: a decoder starts sooner without asyncio."""
        modules = {
            "BlockingRenderer": ".blocking",
            "Document": ".document",
            "Renderer": ".renderer",
        }
        if name in modules:
            return getattr(import_module(modules[name], __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "FORMATS",
    "RENDERER_VERSION",
    "BlockingRenderer",
    "Document",
    "ErrorCode",
    "Family",
    "Fault",
    "OutlineEntry",
    "PageFormat",
    "PageText",
    "PictureFormat",
    "Preview",
    "RenderError",
    "RenderOptions",
    "Renderer",
    "SetupError",
    "Thumbnail",
]
