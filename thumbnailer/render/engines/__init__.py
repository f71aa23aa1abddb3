"""The child processes that do the work, and one document's lease on them."""

from .lease import Engines

__all__ = ["Engines"]
