"""JPEG XL images, decoded by Chromium."""

from ...options import MAX_SIZE
from ...toolkit import vips
from ...toolkit.browser import Hints, TabDocument, image_of
from ...toolkit.colour import Cicp, convert_to_srgb
from ...toolkit.document import one_page
from ...toolkit.input_file import InputFile
from ...toolkit.page_image import MAX_RATIO, START_RATIO, PageImage, from_vips, to_vips


@one_page
def open(file: InputFile) -> PageImage:
    hints: Hints = {
        "maxPixels": file.limits.max_pixels,
        "maxMemoryBytes": file.limits.max_memory_bytes,
        "tooLargeMessage": vips.too_many_pixels(file).message,
        "maxRatio": None if file.is_figure else MAX_RATIO,
        "startRatio": START_RATIO,
        "leastStart": min(file.size, MAX_SIZE),
    }
    page = TabDocument(file, "jxl", hints, file.rewound().read()).render(file)
    image = image_of(page, is_transparent=True).image
    if page.pixels.cicp:
        samples = to_vips(image).copy(interpretation="srgb")
        image = from_vips(convert_to_srgb(samples, Cicp(*page.pixels.cicp)))
    return PageImage(image)
