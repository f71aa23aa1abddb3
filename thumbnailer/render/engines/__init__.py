"""The child processes that do the work, and how they are started, lent and ended."""

from pathlib import Path

PACKAGE = Path(__file__).parents[2]
