import re

from .processes import ROOT


def examples(page, language):
    """The code blocks of a page in docs/, as they are written."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text())


def example(page, language):
    [code] = examples(page, language)
    return code


def defined_by(code):
    """The names that a Python example defines."""
    exec(code, names := {})
    return names
