"""Loads named queries from SQL files."""

import re
from pathlib import Path


def load_queries(path: Path) -> dict[str, str]:
    """Read a file in which each query follows a `-- name: ...` line."""
    _, *pieces = re.split(r"^-- name: (\w+)\n", path.read_text(), flags=re.MULTILINE)
    bodies = (re.sub(r"(?m)^\s*--.*\n", "", body).strip() for body in pieces[1::2])
    return dict(zip(pieces[::2], bodies, strict=True))
