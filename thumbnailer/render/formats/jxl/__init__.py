"""JPEG XL images, decoded by Chromium."""

from pydantic import JsonValue

from ...options import MAX_SIZE
from ...toolkit import vips
from ...toolkit.browser import cover_of, draw_in_browser
from ...toolkit.colour import Cicp, convert_to_srgb
from ...toolkit.cover import MAX_RATIO, START_RATIO, Cover, from_vips, to_vips
from ...toolkit.input_file import InputFile


def prepare(file: InputFile) -> Cover:
    hints: dict[str, JsonValue] = {
        "maxPixels": file.limits.max_pixels,
        "maxMemoryBytes": file.limits.max_memory_bytes,
        "tooLargeMessage": vips.too_many_pixels(file).message,
        "maxRatio": None if file.is_figure else MAX_RATIO,
        "startRatio": START_RATIO,
        "leastStart": min(file.size, MAX_SIZE),
    }
    drawing = draw_in_browser(file, "jxl", hints, file.rewound().read())
    image = cover_of(drawing, is_transparent=True).image
    if drawing.cicp:
        samples = to_vips(image).copy(interpretation="srgb")
        image = from_vips(convert_to_srgb(samples, Cicp(*drawing.cicp)))
    return Cover(image)
