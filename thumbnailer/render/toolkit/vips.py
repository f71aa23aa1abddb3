"""Images that vips reads, shrinking them as it loads."""

import io

import pyvips

from ..errors import ErrorCode, RenderError
from .colour import from_heif_signal, has_deep_samples, levelled
from .damage import decoding
from .document import Document
from .picture import Picture, from_vips

# vips hands a JPEG with a gain map to Uhdr, and has no way to ask for the plain loader.
LOADERS = ("Jpeg", "Uhdr", "Png", "Nsgif", "Webp", "Tiff", "Heif", "Svg")
SRGB_PROFILE_BYTES = 3144

pyvips.cache_set_max(0)
pyvips.operation_block_set("VipsForeignLoad", True)
for _loader in LOADERS:
    pyvips.operation_block_set(f"VipsForeignLoad{_loader}", False)


def header(document: Document, loader: str, fail_on: str = "truncated") -> pyvips.Image:
    """Open an image that is within the limit. Nothing is decoded yet."""
    load = getattr(pyvips.Image, f"{loader}_source")
    with decoding():
        image = load(_source(document), access="sequential", fail_on=fail_on)
    check_pixels(image.width, image.height, document)
    return image


def read(
    document: Document, loader: str, fail_on: str = "truncated", stretch: float = 1
) -> Picture:
    """`stretch` is a pixel's height over its width."""
    image = header(document, loader, fail_on)
    if has_deep_samples(image):
        return fit(image, document, stretch)
    box = _box(image, document, stretch) | {"option_string": f"fail_on={fail_on}"}
    with decoding():
        shrunk = pyvips.Image.thumbnail_source(_source(document), box.pop("width"), **box)
        return _finished(shrunk, image, document)


def fit(image: pyvips.Image, document: Document, stretch: float = 1) -> Picture:
    """Make a picture of an image that is already open."""
    box = _box(image, document, stretch)
    with decoding():
        if has_deep_samples(image):
            image = levelled(image, document.size * 2, is_photo=document.head[4:8] == b"ftyp")
        return _finished(image.thumbnail_image(box.pop("width"), **box), image, document)


def check_pixels(width: int, height: int, document: Document) -> None:
    if width * height > (limit := document.limits.max_pixels):
        message = f"The image is over the limit of {limit / 1e6:g} megapixels."
        raise RenderError(ErrorCode.TOO_LARGE, message)


def _source(document: Document) -> pyvips.Source:
    if isinstance(document.file, io.BytesIO):
        return pyvips.Source.new_from_memory(document.file.getvalue())
    return pyvips.Source.new_from_descriptor(document.rewound().fileno())


def _box(image: pyvips.Image, document: Document, stretch: float) -> dict[str, object]:
    size = document.size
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


def _finished(shrunk: pyvips.Image, original: pyvips.Image, document: Document) -> Picture:
    if shrunk.interpretation != "srgb":
        shrunk = shrunk.colourspace("srgb")
    if shrunk.bands > 4:
        shrunk = shrunk[:3]
    if not original.get_typeof("icc-profile-data"):
        shrunk = from_heif_signal(shrunk, document.head)
    return Picture(from_vips(shrunk))
