from ..toolkit import pillow, vips
from ..toolkit.colour import SRGB, heif_cicp
from ..toolkit.cover import Cover
from ..toolkit.damage import Damaged
from ..toolkit.input_file import InputFile


def prepare(file: InputFile) -> Cover:
    # Even with no signal, deep samples are a photo's and must not be stretched.
    cicp = heif_cicp(file.head) or SRGB
    try:
        return vips.read(file, "heifload", cicp=cicp)
    except Damaged:  # or animated
        return pillow.read(file, "AVIF", cicp)
