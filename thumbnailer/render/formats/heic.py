"""HEIC images."""

import pillow_heif

from ..toolkit import pillow
from ..toolkit.colour import heif_cicp
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def prepare(file: InputFile) -> Cover:
    return pillow.read(file, "HEIF", heif_cicp(file.head))
