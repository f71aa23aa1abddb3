"""Which cells a formula reads."""

import re
from collections.abc import Iterator, Mapping

from ..cells import MAX_COLUMN, MAX_ROW, Area, column_number

QUOTED = re.compile(r'"[^"]*"')
NAME = re.compile(r"(?<![\w.!'$])[^\W\d][\w.]*+(?![(!$])")
REFERENCE = re.compile(
    r"(?:'((?:[^']|'')++)'!|([\w.\[\]]++)!|(?<![\w.$]))"
    r"(\$?[A-Z]{1,3}\$?\d{1,7}(?::\$?[A-Z]{1,3}\$?\d{1,7})?"
    r"|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d{1,7}:\$?\d{1,7})(?![\w(])"
)
CORNER = re.compile(r"(?:(\$?)([A-Z]+))?(?:(\$?)(\d+))?")
IN_PLACE = Area(0, 0, 0, 0)


def areas_read(
    formula: str, names: Mapping[str, str], shift: Area = IN_PLACE
) -> Iterator[tuple[str | None, Area]]:
    """Yield each area, and the name of its sheet if the formula gives one.

    A formula may stand for a range of cells. `shift` is then how far the corners of that range are
    from the cell that it was written for.
    """
    text = NAME.sub(lambda name: names.get(name[0].upper(), name[0]), QUOTED.sub("", formula))
    for quoted, plain, reference in REFERENCE.findall(text):
        rows, columns = list[int](), list[int]()
        for corner in filter(None, map(CORNER.fullmatch, reference.split(":"))):
            fixed_column, letters, fixed_row, digits = corner.groups()
            down = (0,) if fixed_row else (shift.top, shift.bottom)
            across = (0,) if fixed_column else (shift.left, shift.right)
            rows += [int(digits) + each for each in down] if digits else [1, MAX_ROW]
            columns += [column_number(letters) + n for n in across] if letters else [1, MAX_COLUMN]
        area = Area(min(rows), min(columns), max(rows), max(columns))
        yield quoted.replace("''", "'") or plain or None, area
