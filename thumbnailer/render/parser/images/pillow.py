"""Images that vips cannot read."""

import os
from collections.abc import Callable

import pyvips
from PIL import Image, TiffImagePlugin, UnidentifiedImageError

from ...errors import ErrorCode, RenderError
from ..document import Document, Picture
from . import vips

Image.MAX_IMAGE_PIXELS = None  # we apply our own limit; Pillow's refuses phones' photos

# Pillow's mode, and the same samples as vips describes them.
LAYOUTS = {
    "L": (1, "uchar", "b-w"),
    "LA": (2, "uchar", "b-w"),
    "RGB": (3, "uchar", "srgb"),
    "RGBA": (4, "uchar", "srgb"),
    "CMYK": (4, "uchar", "cmyk"),
    "I;16": (1, "ushort", "grey16"),
    "I": (1, "int", "b-w"),
    "F": (1, "float", "b-w"),
}
ORIENTATION = 0x0112
# Some scanners overstate their last strip.
TIFF_SLACK = 1024


def reader(plugin: str) -> Callable[[Document], Picture]:
    return lambda document: read(document, plugin)


def read_avif(document: Document) -> Picture:
    try:
        return vips.read(document, "heifload")
    except pyvips.Error:  # animated
        return read(document, "AVIF")


def read_tiff(document: Document) -> Picture:
    # vips paints the strips that a file has lost black, and reports nothing.
    if _end_of_tiff_pixels(document) > document.file.seek(0, os.SEEK_END) + TIFF_SLACK:
        raise EOFError("the pixels run past the end of the file")
    try:
        return vips.read(document, "tiffload")
    except pyvips.Error:  # old-style JPEG compression
        return read(document, "TIFF")


def _end_of_tiff_pixels(document: Document) -> int:
    try:
        tags = TiffImagePlugin.TiffImageFile(document.rewound()).tag_v2
    except SyntaxError:  # a layout that only vips knows
        return 0
    starts = tags.get(TiffImagePlugin.STRIPOFFSETS) or tags.get(TiffImagePlugin.TILEOFFSETS, ())
    sizes = tags.get(TiffImagePlugin.STRIPBYTECOUNTS) or tags.get(
        TiffImagePlugin.TILEBYTECOUNTS, ()
    )
    return int(max(map(sum, zip(starts, sizes, strict=False)), default=0))


def read(document: Document, plugin: str) -> Picture:
    opened = _open(document, plugin)
    vips.check_pixels(*opened.size, document)
    opened.load()
    orientation, profile = opened.getexif().get(ORIENTATION), opened.info.get("icc_profile")
    pixels = _in_known_mode(opened)
    if (factor := max(pixels.size) // (4 * document.side)) > 1 and pixels.mode != "I;16":
        pixels = pixels.reduce(factor)
    bands, format, interpretation = LAYOUTS[pixels.mode]
    image = pyvips.Image.new_from_memory(pixels.tobytes(), *pixels.size, bands, format)
    image = image.copy(interpretation=interpretation)
    if profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    if orientation in range(2, 9):
        image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    return Picture(vips.fit(image, document))


def _open(document: Document, plugin: str) -> Image.Image:
    if plugin == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener(
            thumbnails=False, depth_images=False, aux_images=False, disable_security_limits=True
        )
    try:
        return Image.open(document.rewound(), formats=[plugin])
    except UnidentifiedImageError:
        head = document.head
        if plugin == "PSD" and len(head) > 26 and (head[5] != 1 or head[23] > 8):
            message = "Photoshop files are supported only as PSD with 8 bits a channel."
            raise RenderError(ErrorCode.UNSUPPORTED, message) from None
        raise


def _in_known_mode(image: Image.Image) -> Image.Image:
    if image.mode in LAYOUTS and "transparency" not in image.info:
        return image
    if image.mode.startswith("I;16"):  # `convert("RGB")` would turn it white
        return image.convert("I")
    return image.convert("RGBA" if image.has_transparency_data else "RGB")
