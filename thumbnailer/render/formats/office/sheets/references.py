"""Which cells a formula reads, and whether the engine can work it out."""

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
FUNCTION = re.compile(r"(?<![\w.])(?:_XLFN\.)?([\w.]++)\(")
CORNER = re.compile(r"(?:(\$?)([A-Z]+))?(?:(\$?)(\d+))?")
IN_PLACE = Area(0, 0, 0, 0)
# The engine passes over a rule that calls any other function, and says nothing.
KNOWN_FUNCTIONS = """
    ABS AND AVERAGE AVERAGEIF AVERAGEIFS CEILING CHOOSE COLUMN COLUMNS CONCAT CONCATENATE COUNT
    COUNTA COUNTBLANK COUNTIF COUNTIFS DATE DAY EDATE EOMONTH EXACT EXP FALSE FIND FLOOR HLOOKUP
    IF IFERROR IFNA IFS INDEX INT ISBLANK ISERR ISERROR ISEVEN ISLOGICAL ISNA ISNONTEXT ISNUMBER
    ISODD ISOWEEKNUM ISTEXT LARGE LEFT LEN LN LOG10 LOOKUP LOWER MATCH MAX MAXIFS MEDIAN MID MIN
    MINIFS MOD MONTH N NA NETWORKDAYS NOT NOW OR PERCENTILE PERCENTILE.EXC PERCENTILE.INC POWER
    QUARTILE QUARTILE.EXC QUARTILE.INC RANK RANK.AVG RANK.EQ RIGHT ROUND ROUNDDOWN ROUNDUP ROW
    ROWS SEARCH SIGN SMALL SQRT STDEV STDEV.P STDEV.S STDEVP SUM SUMIF SUMIFS SUMPRODUCT T TODAY
    TRIM TRUE TRUNC UPPER VALUE VAR VAR.P VAR.S VARP VLOOKUP WEEKDAY WEEKNUM WORKDAY YEAR
""".split()  # noqa: SIM905 - a list would take a line for each


def areas_read(
    formula: str, names: Mapping[str, str], shift: Area = IN_PLACE
) -> Iterator[tuple[str | None, Area]]:
    """Yield each area, and the name of its sheet if the formula gives one.

    A formula may stand for a range of cells. `shift` is then how far the corners of that range are
    from the cell that it was written for.
    """
    for quoted, plain, reference in REFERENCE.findall(_spelled_out(formula, names)):
        rows, columns = list[int](), list[int]()
        for corner in filter(None, map(CORNER.fullmatch, reference.split(":"))):
            fixed_column, letters, fixed_row, digits = corner.groups()
            down = (0,) if fixed_row else (shift.top, shift.bottom)
            across = (0,) if fixed_column else (shift.left, shift.right)
            rows += [int(digits) + each for each in down] if digits else [1, MAX_ROW]
            columns += [column_number(letters) + n for n in across] if letters else [1, MAX_COLUMN]
        area = Area(min(rows), min(columns), max(rows), max(columns))
        yield quoted.replace("''", "'") or plain or None, area


def can_work_out(formula: str, names: Mapping[str, str]) -> bool:
    """We do not follow a name that is defined by another, so its cells would be missing."""
    text = _spelled_out(formula, names).upper()
    is_nested = any(name in names for name in NAME.findall(text))
    return not is_nested and all(each in KNOWN_FUNCTIONS for each in FUNCTION.findall(text))


def _spelled_out(formula: str, names: Mapping[str, str]) -> str:
    """Without its quoted text, and with each name's definition in its place."""
    return NAME.sub(lambda name: names.get(name[0].upper(), name[0]), QUOTED.sub("", formula))
