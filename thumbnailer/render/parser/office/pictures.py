"""Makes a package's pictures fit for the browser."""

from dataclasses import replace

import pyvips

from ...errors import RenderError
from ..document import Document
from ..images.carried import read_picture

BLANK_PNG: bytes = pyvips.Image.black(1, 1, bands=4).copy(interpretation="srgb").pngsave_buffer()

TIFF = (b"II*\0", b"MM\0*")
EXTENSIONS = {b"\xff\xd8\xff": (".jpeg", ".jpg"), b"\x89PNG": (".png",)}
# The engine refuses very large pictures, and vips shrinks them sooner than Chromium decodes them.
MAX_PIXELS = 4_000_000
# Larger than the cover, because a slide may show only a corner of the picture.
SIDE = 1024


def browser_ready(data: bytes, document: Document) -> bytes | None:
    """Return the picture, converted if need be, or None if it cannot be read."""
    try:
        if data.startswith(tuple(EXTENSIONS)):
            header = pyvips.Image.new_from_buffer(data, "")
            if header.width * header.height <= MAX_PIXELS:
                return data
        elif not data.startswith(TIFF):
            return data
        image = read_picture(data, replace(document, side=SIDE)).image
    except (pyvips.Error, RenderError, OSError, ValueError):
        return None
    if image.hasalpha():
        return bytes(image.pngsave_buffer(compression=1, keep="none"))
    return bytes(image.jpegsave_buffer(Q=90, keep="none"))


def named_by_content(part: str, data: bytes) -> str:
    """The engine picks its decoder by extension, and ours may no longer fit."""
    for signature, extensions in EXTENSIONS.items():
        if data.startswith(signature) and not part.lower().endswith(extensions):
            return part + extensions[0]
    return part
