from PIL import Image

from ..toolkit import vips
from ..toolkit.damage import Damaged
from ..toolkit.document import Document
from ..toolkit.picture import Picture

FILLER_GREY = 128


def prepare(document: Document) -> Picture:
    try:
        return vips.read(document, "jpegload")
    except Damaged:
        # Many whole pictures lack only their end marker. What is really missing comes out grey.
        picture = vips.read(document, "jpegload", fail_on="none")
        if _has_grey_edge(picture.image):
            raise
        return picture


def _has_grey_edge(image: Image.Image) -> bool:
    right, bottom = image.size
    edges = (
        (0, 0, right, 1),
        (0, bottom - 1, right, bottom),
        (0, 0, 1, bottom),
        (right - 1, 0, right, bottom),
    )
    return any(
        all(abs(it - FILLER_GREY) <= 2 for it in image.crop(edge).tobytes()) for edge in edges
    )
