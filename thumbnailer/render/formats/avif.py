from ..toolkit import pillow, vips
from ..toolkit.colour import SRGB, heif_signal
from ..toolkit.damage import Damaged
from ..toolkit.document import Document
from ..toolkit.picture import Picture


def prepare(document: Document) -> Picture:
    # Even with no signal, deep samples are a photo's and must not be stretched.
    signal = heif_signal(document.head) or SRGB
    try:
        return vips.read(document, "heifload", signal=signal)
    except Damaged:  # or animated
        return pillow.read(document, "AVIF", signal)
