from dataclasses import replace

from PIL import TiffImagePlugin as Tiff

from ..toolkit import pillow, vips
from ..toolkit.damage import Damaged, decoding
from ..toolkit.document import Document
from ..toolkit.picture import Picture

# Some scanners overstate their last strip.
SLACK_BYTES = 1024


def prepare(document: Document) -> Picture:
    # vips paints the strips that a file has lost black, and reports nothing.
    if _end_of_pixels(document) > document.length + SLACK_BYTES:
        raise Damaged("the pixels run past the end of the file")
    try:
        image = vips.header(document, "tiffload")
        # Faxes have non-square pixels. In other formats, unequal resolutions are mostly mistakes.
        stretch = image.xres / image.yres if 0.2 < image.xres / image.yres < 5 else 1
        pages = image.get("n-pages") if image.get_typeof("n-pages") else None
        return replace(vips.read(document, "tiffload", stretch=stretch), pages=pages)
    except Damaged:  # or old-style JPEG compression
        return pillow.read(document, "TIFF")


def _end_of_pixels(document: Document) -> int:
    try:
        with decoding():
            tags = Tiff.TiffImageFile(document.rewound()).tag_v2
            starts = tags.get(Tiff.STRIPOFFSETS) or tags.get(Tiff.TILEOFFSETS, ())
            sizes = tags.get(Tiff.STRIPBYTECOUNTS) or tags.get(Tiff.TILEBYTECOUNTS, ())
            return int(max(map(sum, zip(starts, sizes, strict=False)), default=0))
    except Damaged:  # or a layout that only vips knows
        return 0
