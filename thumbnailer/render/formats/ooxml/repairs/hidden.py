"""What Office hides, and the engine would show."""

import re

from lxml import etree

from ....toolkit.xml import remove
from .part import PREFIXES, Part, is_on

HIDDEN_STYLE = re.compile(r"visibility\s*:\s*hidden")


def drop_hidden_rows(part: Part) -> None:
    """The engine leaves out the text of a hidden or deleted row, but draws its fill and borders."""
    for cell in part.all("cellDel"):
        for owner in list(cell.iterancestors("{*}tc"))[:1]:
            remove(owner)
    for table in part.all("tbl"):
        for row in [it for it in table.iter("{*}tr") if _is_hidden(it)]:
            remove(row)
    for table in reversed(part.all("tbl")):
        if table.find(".//{*}tc") is None:
            remove(table)


def drop_hidden_vml(part: Part) -> None:
    """The engine does not read a legacy shape's visibility."""
    for element in list(part.root.iter(f"{{{PREFIXES['v']}}}*")):
        if HIDDEN_STYLE.search(element.get("style", "")):
            remove(element)


def _is_hidden(row: etree._Element) -> bool:
    if is_on(row.find("{*}trPr/{*}hidden")) or row.find("{*}trPr/{*}del") is not None:
        return True
    # Word also folds away a row in which everything is hidden, down to its paragraphs' ends.
    marks = [it.find("{*}pPr/{*}rPr/{*}vanish") for it in row.iter("{*}p")]
    runs = (it.find("{*}rPr/{*}vanish") for it in row.iter("{*}r"))
    return bool(marks) and all(map(is_on, marks)) and all(map(is_on, runs))
