"""TIFF images."""

from dataclasses import replace
from itertools import zip_longest

from PIL import TiffImagePlugin as Tiff

from ..toolkit import pillow, vips
from ..toolkit.cover import Cover
from ..toolkit.damage import Damaged, decoding
from ..toolkit.input_file import InputFile

# Some scanners overstate the length of their last strip by a little.
SLACK_BYTES, SLACK_SHARE = 1024, 0.02
BIG_TIFF = 43


def prepare(file: InputFile) -> Cover:
    # If strips are missing from the file, vips paints them black and reports nothing.
    if _end_of_pixels(file) > file.length + min(SLACK_BYTES, file.length * SLACK_SHARE):
        raise Damaged("the pixels run past the end of the file")
    try:
        image = vips.header(file, "tiffload")
        # Faxes have non-square pixels. In other formats, unequal resolutions are mostly mistakes.
        stretch = image.xres / image.yres if 0.2 < image.xres / image.yres < 5 else 1
        pages = image.get("n-pages") if image.get_typeof("n-pages") else None
        return replace(vips.read(file, "tiffload", stretch=stretch), pages=pages)
    except Damaged:  # vips also fails on old-style JPEG compression, which Pillow can read.
        return pillow.read(file, "TIFF")


def first_directory(file: InputFile) -> Tiff.ImageFileDirectory_v2:
    # Pillow finds BigTIFF's mark only in a little-endian header, so we give it one.
    head, is_big = file.head, BIG_TIFF in file.head[2:4]
    with decoding():
        tags = Tiff.ImageFileDirectory_v2(b"II+\0" + head[4:16] if is_big else head[:8], head[:2])
        file.stream.seek(tags.next or 0)
        tags.load(file.stream)
    return tags


def _end_of_pixels(file: InputFile) -> int:
    tags = first_directory(file)
    with decoding():
        starts = tags.get(Tiff.STRIPOFFSETS) or tags.get(Tiff.TILEOFFSETS, ())
        sizes = tags.get(Tiff.STRIPBYTECOUNTS) or tags.get(Tiff.TILEBYTECOUNTS, ())
        return int(max(map(sum, zip_longest(starts, sizes, fillvalue=1)), default=0))
