"""Images that vips reads, shrinking them as it loads."""

import io
import math

import pyvips

from ..errors import ErrorCode, RenderError
from ..options import MAX_SIZE
from .colour import Signal, from_signal, has_deep_samples, levelled
from .damage import decoding
from .document import Document
from .picture import Picture, from_vips, shown_part

# vips hands a JPEG with a gain map to Uhdr, and has no way to ask for the plain loader.
LOADERS = ("Jpeg", "Uhdr", "Png", "Nsgif", "Webp", "Tiff", "Heif")
SRGB_PROFILE_BYTES = 3144

pyvips.cache_set_max(0)
pyvips.operation_block_set("VipsForeignLoad", True)
for _loader in LOADERS:
    pyvips.operation_block_set(f"VipsForeignLoad{_loader}", False)


def header(document: Document, loader: str, **options: object) -> pyvips.Image:
    """Open an image that is within the limit. Nothing is decoded yet."""
    load = getattr(pyvips.Image, f"{loader}_source")
    with decoding():
        image = load(_source(document), access="sequential", **{"fail_on": "truncated"} | options)
    check_pixels(image.width, image.height, document)
    return image


def read(
    document: Document,
    loader: str,
    *,
    fail_on: str = "truncated",
    stretch: float = 1,
    signal: Signal | None = None,
) -> Picture:
    """`stretch` is a pixel's height over its width. A `signal` overrides any profile."""
    image = header(document, loader, fail_on=fail_on)
    if has_deep_samples(image):
        return fit(image, document, stretch, signal)
    box = _box(image, document, stretch, signal) | {"option_string": f"fail_on={fail_on}"}
    with decoding():
        shrunk = pyvips.Image.thumbnail_source(_source(document), box.pop("width"), **box)
        return _finished(image, shrunk, document, signal)


def fit(
    image: pyvips.Image, document: Document, stretch: float = 1, signal: Signal | None = None
) -> Picture:
    """Make a picture of an image that is already open."""
    box = _box(image, document, stretch, signal)
    with decoding():
        side = 2 * longer_side(image.width, image.height, document)
        is_deep, is_photo = has_deep_samples(image), signal is not None
        samples = levelled(image, side, is_photo=is_photo) if is_deep else image
        return _finished(image, samples.thumbnail_image(box.pop("width"), **box), document, signal)


def longer_side(width: int, height: int, document: Document) -> int:
    """What to reduce an image to. That is over the size if only its start will be shown."""
    return math.ceil(document.size * max(width, height) / _shown_side(width, height, document))


def _shown_side(width: int, height: int, document: Document) -> float:
    """The longer side of the part that is shown, which is the same for previews of any size."""
    if document.is_figure:
        return max(width, height)
    return max(shown_part(width, height, least=min(document.size, MAX_SIZE)))


def check_pixels(width: int, height: int, document: Document) -> None:
    if width * height > (limit := document.limits.max_pixels):
        message = f"The image is over the limit of {limit / 1e6:g} megapixels."
        raise RenderError(ErrorCode.TOO_LARGE, message)


def _source(document: Document) -> pyvips.Source:
    if isinstance(document.file, io.BytesIO):
        return pyvips.Source.new_from_memory(document.file.getvalue())
    return pyvips.Source.new_from_descriptor(document.rewound().fileno())


def _box(
    image: pyvips.Image, document: Document, stretch: float, signal: Signal | None
) -> dict[str, object]:
    size = longer_side(image.width, image.height, document)
    box: dict[str, object] = {"width": size, "height": size, "size": "down"}
    if abs(stretch - 1) > 0.01:
        sides = [image.width, image.height * stretch]
        if (
            image.get_typeof("orientation")
            and image.get("orientation") > 4
            and not document.is_figure
        ):
            sides.reverse()
        scale = min(size, max(image.width, image.height)) / max(sides)
        width, height = (max(1, round(side * scale)) for side in sides)
        box = {"width": width, "height": height, "size": "force"}
    box["no_rotate"] = document.is_figure
    if (not signal or signal.is_srgb) and _needs_conversion(image):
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


def _finished(
    image: pyvips.Image, shrunk: pyvips.Image, document: Document, signal: Signal | None
) -> Picture:
    side = min(document.size, math.ceil(_shown_side(image.width, image.height, document)))
    shrunk = shrunk.crop(0, 0, min(shrunk.width, side), min(shrunk.height, side))
    if shrunk.interpretation != "srgb":
        shrunk = shrunk.colourspace("srgb")
    if shrunk.bands > 4:
        shrunk = shrunk[:3]
    if signal and not signal.is_srgb:
        shrunk = from_signal(shrunk, signal)
    return Picture(from_vips(shrunk))
