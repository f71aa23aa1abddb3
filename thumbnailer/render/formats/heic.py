"""HEIC images."""

import pillow_heif

from ..toolkit import pillow, vips
from ..toolkit.colour import heif_cicp
from ..toolkit.document import one_page
from ..toolkit.input_file import InputFile
from ..toolkit.page_image import PageImage

# A phone stores a reduced copy, which `draft` takes if it is large enough and of the same shape.
pillow_heif.register_heif_opener(thumbnails=True, depth_images=False, aux_images=False)


@one_page
def open(file: InputFile) -> PageImage:
    opened = pillow.header(file, "HEIF")
    scale = vips.longer_side(*opened.size, file) / max(opened.size)
    opened.draft(None, (max(1, int(opened.width * scale)), max(1, int(opened.height * scale))))
    return pillow.fit(opened, file, heif_cicp(file.head))
