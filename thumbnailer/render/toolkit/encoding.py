"""Turns a cover into WebP files."""

import base64
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from PIL import Image

from ..messages import Encoded, WebP
from ..options import MAX_SIZE
from ..thumbnail import MAX_BYTES
from .cover import Cover, to_vips
from .thumbhash import thumbhash

QUALITY = 80
PAGE_QUALITY = 85
EFFORT = 2
# For previews, the lowest effort takes 40% less time for 15% more bytes.
PREVIEW_EFFORT = 0


def encode(cover: Cover, sizes: list[int]) -> Encoded:
    """Encode the cover at each of these sizes that it is large enough for, smallest first."""
    start, images = time.perf_counter(), [cover.image]
    for side in sorted({min(size, max(cover.image.size)) for size in sizes}, reverse=True):
        images.insert(0, _reduced(images[0], side))
    images.pop()
    webp = partial(_webp, quality=PAGE_QUALITY if cover.is_page else QUALITY)
    with ThreadPoolExecutor() as threads:
        previews = threads.map(webp, images[1:])
        files = [webp(images[0]), *previews]
    return Encoded(
        payload=b"".join(files),
        files=[
            WebP(width=image.width, height=image.height, length=len(file))
            for image, file in zip(images, files, strict=True)
        ],
        placeholder=base64.b64encode(thumbhash(images[0])).decode(),
        format=cover.format,
        engine=cover.engine or "decoder",
        pages=cover.pages,
        incomplete=bool(cover.losses),
        seconds=time.perf_counter() - start,
    )


def _reduced(image: Image.Image, side: int) -> Image.Image:
    """Pillow is used here, because at these sizes it is done before vips has started up."""
    width, height = (max(1, round(length * side / max(image.size))) for length in image.size)
    return image.resize((width, height), Image.Resampling.HAMMING)


def _webp(image: Image.Image, quality: int) -> bytes:
    pixels = to_vips(image)
    if max(image.size) > MAX_SIZE:
        return bytes(pixels.webpsave_buffer(Q=quality, effort=PREVIEW_EFFORT, keep="none"))
    webp = pixels.webpsave_buffer(Q=quality, effort=EFFORT, keep="none")
    if len(webp) >= MAX_BYTES:  # Only noise in both colour and transparency compresses this badly.
        webp = pixels.webpsave_buffer(Q=40, alpha_q=40, effort=EFFORT, keep="none")
    return bytes(webp)
