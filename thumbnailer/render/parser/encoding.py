import base64

import pyvips
from PIL import Image

from ..thumbnail import MAX_BYTES
from ..wire import Header
from .document import Picture
from .thumbhash import thumbhash

QUALITY = 80
PAGE_QUALITY = 85
EFFORT = 2


def page_picture(page: Image.Image, side: int) -> Picture:
    """Reduce a page that was drawn oversize. Pillow starts up faster than vips at this size."""
    page.thumbnail((side, side), Image.Resampling.HAMMING, reducing_gap=None)
    samples = page.convert("RGB").tobytes()
    return Picture(pyvips.Image.new_from_memory(samples, *page.size, 3, "uchar"), is_page=True)


def encode(picture: Picture) -> tuple[Header, bytes]:
    image = picture.image
    samples, bands = image.write_to_memory(), image.bands
    size = width, height = image.width, image.height
    image = pyvips.Image.new_from_memory(samples, width, height, bands, "uchar")
    placeholder = thumbhash(Image.frombytes("RGBA" if bands == 4 else "RGB", size, samples))
    quality = PAGE_QUALITY if picture.is_page else QUALITY
    webp = image.webpsave_buffer(Q=quality, effort=EFFORT, keep="none")
    if len(webp) >= MAX_BYTES:  # only noise, in both colour and transparency
        webp = image.webpsave_buffer(Q=40, alpha_q=40, effort=EFFORT, keep="none")
    return {
        "width": width,
        "height": height,
        "pages": picture.pages,
        "placeholder": base64.b64encode(placeholder).decode(),
    }, webp
