import pyvips
from imagecodecs import jpegxl_decode

from ..toolkit import vips
from ..toolkit.colour import SRGB
from ..toolkit.damage import decoding
from ..toolkit.document import Document
from ..toolkit.picture import Picture


def prepare(document: Document) -> Picture:
    with decoding():
        samples = jpegxl_decode(document.rewound().read(), index=0)
    vips.check_pixels(samples.shape[1], samples.shape[0], document)
    if samples.dtype.kind == "f":
        samples = (samples.clip(0, 1).astype("float32") * 255).astype("uint8")
    image, is_deep = pyvips.Image.new_from_array(samples), samples.itemsize > 1
    spaces = ("grey16", "rgb16") if is_deep else ("b-w", "srgb")
    return vips.fit(image.copy(interpretation=spaces[image.bands > 2]), document, signal=SRGB)
