from ..toolkit import vips
from ..toolkit.damage import Damaged, decoding
from ..toolkit.document import Document
from ..toolkit.picture import Picture

FILLER_GREY = 128


def prepare(document: Document) -> Picture:
    try:
        return vips.read(document, "jpegload")
    except Damaged:
        # Many whole pictures lack only their end marker.
        if _ends_in_filler(document):
            raise
        return vips.read(document, "jpegload", fail_on="none")


def _ends_in_filler(document: Document) -> bool:
    """What is really missing is decoded as middle grey, in any colour space."""
    samples = vips.header(document, "jpegload", fail_on="none", shrink=8)
    with decoding():
        last_row = samples.crop(0, samples.height - 1, samples.width, 1)
        return bool((last_row - FILLER_GREY).abs().max() <= 2)
