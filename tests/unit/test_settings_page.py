import re

from tests.support.processes import ROOT
from thumbnailer.settings import Settings


def test_every_setting_is_documented():
    documented = re.findall(r"(?m)^\| `([A-Z_]+)`", (ROOT / "docs/settings.md").read_text())
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)
