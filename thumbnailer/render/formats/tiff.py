from dataclasses import replace
from itertools import zip_longest

from PIL import TiffImagePlugin as Tiff

from ..toolkit import pillow, vips
from ..toolkit.damage import Damaged, decoding
from ..toolkit.document import Document
from ..toolkit.picture import Picture

# Some scanners overstate their last strip.
SLACK_BYTES, SLACK_SHARE = 1024, 0.02
BIG_TIFF = 43


def prepare(document: Document) -> Picture:
    # vips paints the strips that a file has lost black, and reports nothing.
    if _end_of_pixels(document) > document.length + min(SLACK_BYTES, document.length * SLACK_SHARE):
        raise Damaged("the pixels run past the end of the file")
    try:
        image = vips.header(document, "tiffload")
        # Faxes have non-square pixels. In other formats, unequal resolutions are mostly mistakes.
        stretch = image.xres / image.yres if 0.2 < image.xres / image.yres < 5 else 1
        pages = image.get("n-pages") if image.get_typeof("n-pages") else None
        return replace(vips.read(document, "tiffload", stretch=stretch), pages=pages)
    except Damaged:  # or old-style JPEG compression
        return pillow.read(document, "TIFF")


def first_directory(document: Document) -> Tiff.ImageFileDirectory_v2:
    # Pillow looks for BigTIFF's mark where little-endian files have it.
    head, is_big = document.head, BIG_TIFF in document.head[2:4]
    with decoding():
        tags = Tiff.ImageFileDirectory_v2(b"II+\0" + head[4:16] if is_big else head[:8], head[:2])
        document.file.seek(tags.next or 0)
        tags.load(document.file)
    return tags


def _end_of_pixels(document: Document) -> int:
    tags = first_directory(document)
    with decoding():
        starts = tags.get(Tiff.STRIPOFFSETS) or tags.get(Tiff.TILEOFFSETS, ())
        sizes = tags.get(Tiff.STRIPBYTECOUNTS) or tags.get(Tiff.TILEBYTECOUNTS, ())
        return int(max(map(sum, zip_longest(starts, sizes, fillvalue=1)), default=0))
