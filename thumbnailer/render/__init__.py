"""Bytes in, thumbnail out. Knows no database, queue or HTTP API."""

from .errors import ErrorCode, RenderError, SetupError
from .formats.registry import FORMATS, RENDERER_VERSION
from .formats.row import Family
from .options import RenderOptions
from .renderer import Renderer
from .source import RangedFile
from .thumbnail import Preview, Thumbnail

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
