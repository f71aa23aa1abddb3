"""The top left of a table, as a grid."""

from itertools import zip_longest

from ...errors import ErrorCode, RenderError
from ...toolkit.input_file import InputFile
from ...toolkit.page_image import PageImage
from ...toolkit.paper import LANDSCAPE, SANS, Paper, span
from .parsing import first_rows, is_numeric

# We read more than for text, because most of each row of a wide table is in columns that are out of
# view.
TABLE_BYTES = 128 * 1024
MAX_COLUMNS = 9
ROW_HEIGHT = 32
PADDING = 9
COLUMN_WIDTHS = (48, 190)
HEADER_FILL, STRIPE_FILL, LINE_COLOUR = "#dde6f0", "#f6f8fa", "#c9d1da"


def no_values() -> RenderError:
    return RenderError(ErrorCode.EMPTY, "The table has no values.")


def render_thumbnail(file: InputFile) -> PageImage:
    paper = Paper(LANDSCAPE, file.render_size)
    for size in file.growing_sizes(TABLE_BYTES):  # Spreadsheets save their empty rows too.
        if rows := first_rows(file.read_text(size) or file.text or "", paper.height // ROW_HEIGHT):
            break
    if not rows:
        raise no_values()
    columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)][:MAX_COLUMNS]
    cells = [
        [
            paper.typeset(span(value[:40], bold=not index), SANS, 15)
            for index, value in enumerate(column)
        ]
        for column in columns
    ]
    least, most = COLUMN_WIDTHS
    widths = [max(least, *(cell.width + 2 * PADDING for cell in column)) for column in cells]
    if sum(widths) > paper.width:
        widths = [min(width, most) for width in widths]
    stretch = max(1, paper.width / sum(widths))

    for index, top in enumerate(range(0, paper.height, ROW_HEIGHT)):
        fill = HEADER_FILL if not index else "white" if index % 2 else STRIPE_FILL
        paper.rectangle((0, top, paper.width, top + ROW_HEIGHT), LINE_COLOUR)
        paper.rectangle((0, top, paper.width, top + ROW_HEIGHT - 1), fill)
    left = 0
    for values, column, width in zip(columns, cells, widths, strict=True):
        right = left + round(width * stretch)
        is_on_right = is_numeric(list(values[1:]))
        for index, cell in enumerate(column):
            x = max(left + PADDING, right - PADDING - cell.width if is_on_right else 0)
            top = index * ROW_HEIGHT
            paper.write(cell, x, top + 5, right - PADDING // 2, top + ROW_HEIGHT)
        paper.rectangle((right, 0, right + 1, paper.height), LINE_COLOUR)
        left = right
    return paper.finished()
