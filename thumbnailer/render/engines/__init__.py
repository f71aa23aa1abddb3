"""The child processes that do the work, and one document's lease on them."""

from pathlib import Path

PACKAGE = Path(__file__).parents[2]
