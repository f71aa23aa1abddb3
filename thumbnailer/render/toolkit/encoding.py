import base64

from PIL import Image

from ..messages import Encoded
from ..thumbnail import MAX_BYTES
from .picture import Picture, to_vips
from .thumbhash import thumbhash

QUALITY = 80
PAGE_QUALITY = 85
EFFORT = 2


def encode(picture: Picture, size: int) -> Encoded:
    reduced = picture.image
    if max(reduced.size) > size:  # Pillow starts up faster than vips at these sizes
        reduced = reduced.copy()
        reduced.thumbnail((size, size), Image.Resampling.HAMMING, reducing_gap=None)
    image = to_vips(reduced)
    quality = PAGE_QUALITY if picture.is_page else QUALITY
    webp = image.webpsave_buffer(Q=quality, effort=EFFORT, keep="none")
    if len(webp) >= MAX_BYTES:  # only noise, in both colour and transparency
        webp = image.webpsave_buffer(Q=40, alpha_q=40, effort=EFFORT, keep="none")
    placeholder = base64.b64encode(thumbhash(reduced)).decode()
    return Encoded(payload=webp, width=image.width, height=image.height, placeholder=placeholder)
