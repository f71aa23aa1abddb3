import html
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


def grid_page(api, token, ids):
    """The guide's grid and quick look, filled in as an application's template would."""
    grid, quick_look = examples("existing-application.md", "html")
    [line] = [line for line in grid.splitlines() if "FILE_ID" in line]
    grid = grid.replace(line, "".join(line.replace("FILE_ID", html.escape(id)) for id in ids))
    return (grid + quick_look).replace("/thumbnails", api).replace("TOKEN", token)
