import base64

import pyvips

from ..thumbnail import MAX_BYTES
from ..wire import Header
from .document import Picture
from .thumbhash import thumbhash

QUALITY = 80
PAGE_QUALITY = 85
EFFORT = 2


def reduced(page: pyvips.Image, size: int) -> pyvips.Image:
    return page.thumbnail_image(size, height=size, size="down")


def encode(picture: Picture) -> tuple[Header, bytes]:
    image = picture.image.copy_memory()
    quality = PAGE_QUALITY if picture.is_page else QUALITY
    webp = image.webpsave_buffer(Q=quality, effort=EFFORT, keep="none")
    if len(webp) >= MAX_BYTES:  # only noise, in both colour and transparency
        webp = image.webpsave_buffer(Q=40, alpha_q=40, effort=EFFORT, keep="none")
    return {
        "width": image.width,
        "height": image.height,
        "pages": picture.pages,
        "placeholder": base64.b64encode(thumbhash(image)).decode(),
    }, webp
