"""Draws the icon that stands in for a thumbnail that is not ready, or could not be made."""

import hashlib
import io
import re
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from ..render import Family
from ..render.formats.registry import usual_family

SIZE = (198, 256)
SCALE = 3
COLOURS: dict[Family, str] = {
    "pdf": "#c9372c",
    "document": "#2b5fb4",
    "sheet": "#1f7a4a",
    "slides": "#cf5a1f",
    "image": "#7a4bc2",
    "archive": "#a06f00",
    "media": "#b83280",
    "mail": "#0f7b8a",
    "other": "#5b6675",
}


def icon_for(format: str | None, name: str, is_locked: bool) -> tuple[str, bytes]:
    """Return an entity tag and a WebP."""
    extension = re.search(r"\.([a-z0-9]{1,5})$", name.lower())
    kind = extension[1] if extension else "file"
    # A password hides which kind of Office file it is, so then we go by the extension.
    return _draw_tile(kind if format in (None, "ooxml") else format, is_locked)


@lru_cache(maxsize=256)
def _draw_tile(kind: str, is_locked: bool) -> tuple[str, bytes]:
    colour = COLOURS[usual_family(kind)]
    tile = Image.new("RGB", (SIZE[0] * SCALE, SIZE[1] * SCALE), "#eef1f5")
    draw = ImageDraw.Draw(tile)

    def at(*numbers: int) -> list[int]:
        return [number * SCALE for number in numbers]

    draw.polygon(at(47, 56, 121, 56, 151, 86, 151, 200, 47, 200), "white", "#c3cad4", 2 * SCALE)
    draw.polygon(at(121, 56, 151, 86, 121, 86), "#c3cad4")
    if is_locked:
        draw.rounded_rectangle(at(87, 86, 111, 122), 12 * SCALE, outline=colour, width=4 * SCALE)
        draw.rounded_rectangle(at(81, 105, 117, 133), 4 * SCALE, colour)
        draw.ellipse(at(95, 114, 103, 122), "white")
    else:
        for top in 98, 112, 126:
            draw.rounded_rectangle(at(64, top, 134, top + 4), 2 * SCALE, "#d7dce3")
    draw.rounded_rectangle(at(35, 146, 163, 184), 5 * SCALE, colour)
    font = ImageFont.load_default(min(24, 150 // len(kind)) * SCALE)
    draw.text((99 * SCALE, 165 * SCALE), kind.upper(), "white", font, "mm", stroke_width=1)

    tile.reduce(SCALE).save(buffer := io.BytesIO(), "WEBP", quality=90)
    return hashlib.sha256(buffer.getvalue()).hexdigest()[:32], buffer.getvalue()
