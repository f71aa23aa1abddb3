"""Keeps the start of a floating table on the first page when the table runs over its foot.

The engine splits a table that is placed against the page only if it is taller than a whole page. It
moves a shorter one to the next page. So we add rows, which fall on later pages.
"""

from copy import deepcopy
from itertools import islice

from lxml import etree

from ...toolkit.xml import attribute, is_inside
from .first_page import before_first_break

# Together these are taller than Word's tallest page, and each fits on an ordinary one.
ADDED_ROWS, ADDED_ROW_TWIPS = 8, 4000
TELLING_WORDS = 12


def tables_on_first_page(root: etree._Element) -> list[etree._Element]:
    """The tables that are placed against the page or its margins, and start before any break."""
    placed = [
        table
        for table in root.iter("{*}tbl")
        for place in table.iterfind("{*}tblPr/{*}tblpPr")
        if attribute(place, "vertAnchor") != "text" and not is_inside(table, "tbl", "txbxContent")
    ]
    texts = before_first_break(root) if placed else ()
    begun = {table for text in texts for table in text.iterancestors("{*}tbl")}
    return [table for table in placed if table in begun]


def drawn_share(table: etree._Element, drawn_text: str) -> float:
    """How much of the table's start is on the page. Right-to-left words are drawn in another order,
    so we look for each alone.
    """
    words = (word for text in table.iter("{*}t") for word in (text.text or "").casefold().split())
    start, drawn = list(islice(words, TELLING_WORDS)), "".join(drawn_text.casefold().split())
    return sum(len(word) for word in start if word in drawn) / sum(map(len, start)) if start else 1


def lengthen(table: etree._Element) -> None:
    namespace = etree.QName(table).namespace

    def add(parent: etree._Element, name: str, **attributes: str) -> etree._Element:
        named = {f"{{{namespace}}}{key}": value for key, value in attributes.items()}
        return etree.SubElement(parent, f"{{{namespace}}}{name}", named)

    row = add(table, "tr")
    add(properties := add(row, "trPr"), "cantSplit")
    add(properties, "trHeight", val=str(ADDED_ROW_TWIPS), hRule="exact")
    add(add(row, "tc"), "p")
    table.extend(deepcopy(row) for _ in range(ADDED_ROWS - 1))
