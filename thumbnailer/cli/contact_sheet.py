"""One picture of all of a run's thumbnails, each above its file's name."""

import math
import os
from html import escape
from pathlib import Path
from typing import Any

import pyvips

from ..errors import ConfigurationError
from .running import terminal_safe

GAP = 16
CAPTION_HEIGHT = 26
MIN_CELL = 128
BACKGROUND = [226, 230, 236]


def write_contact_sheet(results: list[dict[str, Any]], sheet: Path, size: int) -> None:
    cells = [_cell(result, max(size, MIN_CELL)) for result in results]
    across = math.ceil(math.sqrt(len(cells) * 1.5))
    grid = pyvips.Image.arrayjoin(cells, across=min(across, len(cells)), background=BACKGROUND)
    try:
        sheet.parent.mkdir(parents=True, exist_ok=True)
        sheet.write_bytes(grid.write_to_buffer(sheet.suffix.lower()))
    except (OSError, pyvips.Error) as error:
        raise ConfigurationError(f"The contact sheet cannot be written: {error}") from None


def _cell(result: dict[str, Any], side: int) -> pyvips.Image:
    if error := result.get("error"):
        picture = _text(error["code"], "#b42318", 16)
    else:
        picture = pyvips.Image.thumbnail_buffer(
            Path(result["output"]).read_bytes(), side, size="down"
        )
    caption = _text(
        terminal_safe(os.path.basename(result["input"]))[:60].strip() or "?", "#333333", 12
    )
    caption = caption.crop(0, 0, min(caption.width, side), caption.height)
    width = side + GAP
    blank = pyvips.Image.black(width, width + CAPTION_HEIGHT).new_from_image(BACKGROUND)
    cell = blank.copy(interpretation="srgb").composite(
        [picture, caption],
        "over",
        x=[(width - picture.width) // 2, (width - caption.width) // 2],
        y=[GAP + (side - picture.height) // 2, width + 4 + caption.yoffset],
    )
    return cell[:3].cast("uchar").copy_memory()


def _text(text: str, colour: str, size: int) -> pyvips.Image:
    markup = f'<span foreground="{colour}">{escape(text)}</span>'
    return pyvips.Image.text(markup, font=f"Noto Sans, sans-serif {size}", dpi=72, rgba=True)
