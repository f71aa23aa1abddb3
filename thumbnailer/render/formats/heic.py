import pillow_heif

from ..toolkit import pillow
from ..toolkit.colour import heif_signal
from ..toolkit.document import Document
from ..toolkit.picture import Picture

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def prepare(document: Document) -> Picture:
    return pillow.read(document, "HEIF", heif_signal(document.head))
