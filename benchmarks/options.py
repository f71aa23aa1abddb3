"""What the command line has chosen. `__main__` fills it in."""

from types import SimpleNamespace

options = SimpleNamespace(files=[], half=None, baseline=None)
