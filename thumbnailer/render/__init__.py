"""Bytes in, thumbnail out. Knows no database, queue or HTTP API."""

from .errors import ErrorCode, RenderError, SetupError
from .formats.registry import FORMATS
from .options import RenderOptions
from .renderer import Renderer
from .thumbnail import Thumbnail

RENDERER_VERSION = 1

__all__ = [
    "FORMATS",
    "RENDERER_VERSION",
    "ErrorCode",
    "RenderError",
    "RenderOptions",
    "Renderer",
    "SetupError",
    "Thumbnail",
]
