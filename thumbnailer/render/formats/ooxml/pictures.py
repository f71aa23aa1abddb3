"""Makes a package's pictures fit for the browser."""

import io

from PIL import Image

from ...errors import RenderError
from ...toolkit import vips
from ...toolkit.damage import Damaged
from ...toolkit.document import Document
from ...toolkit.picture import to_vips
from ..embedded import read_figure

TIFF = (b"II*\0", b"MM\0*")
JPEG, PNG = b"\xff\xd8\xff", b"\x89PNG"
EXTENSIONS = {JPEG: (".jpeg", ".jpg"), PNG: (".png",)}
# The engine refuses very large pictures, and vips shrinks them sooner than Chromium decodes them.
MAX_PIXELS = 4_000_000
# Larger than the cover, because a slide may show only a corner of the picture.
SIZE = 1024


def browser_ready(data: bytes, document: Document) -> bytes | None:
    """Return the picture, converted if need be, or None if it cannot be read."""
    try:
        if data.startswith((JPEG, PNG)):
            loader = "jpegload" if data.startswith(JPEG) else "pngload"
            header = vips.header(document.with_content(data), loader)
            if header.width * header.height <= MAX_PIXELS:
                return data
        elif not data.startswith(TIFF):
            return data
        image = to_vips(read_figure(data, document, SIZE).image)
    except (Damaged, EOFError, RenderError):
        return None
    if image.bands == 4:
        return bytes(image.pngsave_buffer(compression=1, keep="none"))
    return bytes(image.jpegsave_buffer(Q=90, keep="none"))


def blank_png() -> bytes:
    Image.new("RGBA", (1, 1)).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def named_by_content(part: str, data: bytes) -> str:
    """The engine picks its decoder by extension, and ours may no longer fit."""
    for signature, extensions in EXTENSIONS.items():
        if data.startswith(signature) and not part.lower().endswith(extensions):
            return part + extensions[0]
    return part
