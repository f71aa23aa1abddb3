"""Images that vips reads, shrinking them as it loads."""

import io
from collections.abc import Callable

import pyvips

from ...errors import ErrorCode, RenderError
from ..document import Document, Picture
from .colour import from_heif_signal, has_deep_samples, levelled

LOADERS = ("Jpeg", "Png", "Nsgif", "Webp", "Tiff", "Heif", "Svg")
FILLER_GREY = 128
SRGB_PROFILE_BYTES = 3144

pyvips.cache_set_max(0)
pyvips.operation_block_set("VipsForeignLoad", True)
for _loader in LOADERS:
    pyvips.operation_block_set(f"VipsForeignLoad{_loader}", False)
# vips hands a JPEG with a gain map to this one, and has no way to ask for the plain loader.
pyvips.operation_block_set("VipsForeignLoadUhdr", False)


def reader(loader: str) -> Callable[[Document], Picture]:
    return lambda document: read(document, loader)


def read(document: Document, loader: str, fail_on: str = "truncated") -> Picture:
    load = getattr(pyvips.Image, f"{loader}_source")
    image = load(_source(document), access="sequential", fail_on=fail_on)
    check_pixels(image.width, image.height, document)
    is_tiff = loader == "tiffload"
    # Faxes have non-square pixels. In other formats, unequal resolutions are mostly mistakes.
    stretch = image.xres / image.yres if is_tiff and 0.2 < image.xres / image.yres < 5 else 1
    pages = image.get("n-pages") if is_tiff and image.get_typeof("n-pages") else None
    if has_deep_samples(image):
        return Picture(fit(image, document, stretch), pages)
    box = _box(image, document, stretch) | {"option_string": f"fail_on={fail_on}"}
    shrunk = pyvips.Image.thumbnail_source(_source(document), box.pop("width"), **box)
    return Picture(_finished(shrunk, image, document), pages)


def read_jpeg(document: Document) -> Picture:
    try:
        return read(document, "jpegload")
    except pyvips.Error:
        # Many whole pictures lack only their end marker. What is really missing comes out grey.
        picture = read(document, "jpegload", fail_on="none")
        image = picture.image
        width, height = image.width, image.height
        for edge in (
            *((0, 0, width, 1), (0, height - 1, width, 1)),
            *((0, 0, 1, height), (width - 1, 0, 1, height)),
        ):
            if (image.crop(*edge) - FILLER_GREY).abs().max() <= 2:
                raise
        return picture


def fit(image: pyvips.Image, document: Document, stretch: float = 1) -> pyvips.Image:
    """Make a finished picture of an image that is already open."""
    box = _box(image, document, stretch)
    if has_deep_samples(image):
        image = levelled(image, document.side * 2, is_photo=document.head[4:8] == b"ftyp")
    return _finished(image.thumbnail_image(box.pop("width"), **box), image, document)


def check_pixels(width: int, height: int, document: Document) -> None:
    if width * height > (limit := document.options.max_pixels):
        message = f"The image is over the limit of {limit / 1e6:g} megapixels."
        raise RenderError(ErrorCode.TOO_LARGE, message)


def _source(document: Document) -> pyvips.Source:
    if isinstance(document.file, io.BytesIO):
        return pyvips.Source.new_from_memory(document.file.getvalue())
    return pyvips.Source.new_from_descriptor(document.rewound().fileno())


def _box(image: pyvips.Image, document: Document, stretch: float) -> dict[str, object]:
    size = document.side
    box: dict[str, object] = {"width": size, "height": size, "size": "down"}
    if abs(stretch - 1) > 0.01:
        sides = [image.width, image.height * stretch]
        if image.get_typeof("orientation") and image.get("orientation") > 4:
            sides.reverse()
        scale = min(size, max(image.width, image.height)) / max(sides)
        width, height = (max(1, round(side * scale)) for side in sides)
        box = {"width": width, "height": height, "size": "force"}
    if _needs_conversion(image):
        box["output_profile"] = "srgb"
    return box


def _needs_conversion(image: pyvips.Image) -> bool:
    if image.interpretation == "cmyk":
        return True
    if not image.get_typeof("icc-profile-data"):
        return False
    # Most photos carry this very profile, and converting sRGB to itself takes milliseconds.
    profile = image.get("icc-profile-data")
    return not (len(profile) == SRGB_PROFILE_BYTES and b"sRGB IEC61966-2.1" in profile)


def _finished(shrunk: pyvips.Image, original: pyvips.Image, document: Document) -> pyvips.Image:
    if shrunk.interpretation != "srgb":
        shrunk = shrunk.colourspace("srgb")
    if shrunk.bands > 4:
        shrunk = shrunk[:3]
    if not original.get_typeof("icc-profile-data"):
        shrunk = from_heif_signal(shrunk, document.head)
    # Decoding happens here, where the caller can still try another way.
    return shrunk.copy_memory()
