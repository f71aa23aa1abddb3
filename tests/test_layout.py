import ast
import re

import pytest

from tests.support.processes import ROOT
from thumbnailer.settings import Settings

PACKAGE = ROOT / "thumbnailer"
PLUMBING = {"database", "errors", "logs"}


def imported_by(folder):
    found = set()
    for path in (PACKAGE / folder).rglob("*.py"):
        depth = len(path.relative_to(PACKAGE).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                found.add((node.module or node.names[0].name).partition(".")[0])
    return found


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("render", {"errors"}),
        ("consumer", PLUMBING),
        ("access", PLUMBING | {"settings", "identifiers"}),
        ("library", PLUMBING | {"settings", "identifiers", "consumer", "access"}),
    ],
)
def test_imports_point_one_way(folder, allowed):
    assert imported_by(folder) <= allowed


def test_every_setting_is_documented():
    documented = re.findall(r"(?m)^\| `([A-Z_]+)`", (ROOT / "docs/settings.md").read_text())
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)
