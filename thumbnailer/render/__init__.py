"""Bytes in, thumbnail out. Knows no database, queue or HTTP API."""

from .errors import ErrorCode, RenderError, SetupError
from .options import RenderOptions
from .renderer import Renderer
from .thumbnail import RENDERER_VERSION, Thumbnail

__all__ = [
    "RENDERER_VERSION",
    "ErrorCode",
    "RenderError",
    "RenderOptions",
    "Renderer",
    "SetupError",
    "Thumbnail",
]
