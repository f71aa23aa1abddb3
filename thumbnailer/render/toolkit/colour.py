"""Brings deep, scientific and HDR samples into the range that a screen shows."""

import re
from typing import NamedTuple

import pyvips

FULL = 65535
# Elevation and sensor files mark their holes with NaN, or with values below this.
NO_DATA = -9000

PQ, HLG = 16, 18
# For each code of colour primaries, the matrix that converts linear light to sRGB's primaries.
TO_SRGB = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    12: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]],
}
PAPER_WHITE_NITS = 203
KNEE = 0.6


class Cicp(NamedTuple):
    """A colour space that is named by the code points of ITU-T H.273 (CICP), and not by an ICC
    profile.
    """

    primaries: int
    transfer: int

    @property
    def is_srgb(self) -> bool:
        return self.primaries not in TO_SRGB and self.transfer not in (PQ, HLG)


SRGB = Cicp(1, 13)


def heif_cicp(head: bytes) -> Cicp | None:
    found = re.search(rb"colrnclx\0(.)\0(.)", head, re.DOTALL)
    has_profile = b"colrprof" in head or b"colrrICC" in head
    return Cicp(ord(found[1]), ord(found[2])) if found and not has_profile else None


def has_deep_samples(image: pyvips.Image) -> bool:
    is_plain = image.interpretation in ("b-w", "grey16", "srgb", "rgb16", "scrgb", "multiband")
    return is_plain and image.format != "uchar"


def stretch_levels(image: pyvips.Image, side: int, *, is_photo: bool) -> pyvips.Image:
    """Return the image at about `side` pixels and 16 bits, with its levels stretched if it would
    look black or flat.
    """
    is_integer = image.format == "ushort"
    has_alpha = image.bands in (2, 4) and (is_integer or image.interpretation == "scrgb")
    colours = 3 if image.bands >= 3 else 1
    if has_alpha and is_integer:
        small = _shrunk(image.premultiply(max_alpha=FULL), side).unpremultiply(max_alpha=FULL)
    elif is_integer:
        small = _shrunk(image, side)
    else:  # Averaging would smear the values that mark holes, so we pick pixels instead.
        step = max(1, min(image.width, image.height, max(image.width, image.height) // (2 * side)))
        small = image.subsample(step, step).cast("float")
    small = small.copy_memory()
    colour = small[:colours]
    is_data = colour > NO_DATA
    high = is_data.ifthenelse(colour, NO_DATA).max()
    low = is_data.ifthenelse(colour, high).min()

    if is_integer:
        is_narrow = high < FULL / 4 or (colours == 1 and high - low < FULL / 16)
        is_calibrated = is_photo or image.get_typeof("icc-profile-data")
        if not is_narrow or is_calibrated or high - low < 2:
            low, high = 0, FULL
    elif image.format in ("float", "double") and low > -0.1 and 0.05 < high < 16 and colours == 3:
        # Floats in this range are linear light.
        colour = colour.copy(interpretation="scrgb").colourspace("rgb16")
        low, high = 0, FULL
    elif low >= 0 and 0.25 < high <= 1:
        low, high = 0, 1
    colour = is_data.ifthenelse((colour - low) * (FULL / (high - low or 1)), 0)
    if has_alpha:
        colour = colour.bandjoin(small[colours] * (1 if is_integer else FULL))
    result = colour.cast("ushort").copy(interpretation="rgb16" if colours == 3 else "grey16")
    for name in "orientation", "icc-profile-data":
        if image.get_typeof(name):
            result.set_type(image.get_typeof(name), name, image.get(name))
    return result


def convert_to_srgb(image: pyvips.Image, cicp: Cicp) -> pyvips.Image:
    """Convert 8-bit samples to sRGB."""
    primaries, transfer = cicp
    light = _linear(image[:3], transfer)
    if primaries in TO_SRGB:
        light = light.recomb(TO_SRGB[primaries])
    if transfer in (PQ, HLG):  # Compress the highlights instead of clipping them.
        excess = (light - KNEE) / (1 - KNEE)
        light = (light > KNEE).ifthenelse(KNEE + (1 - KNEE) * excess / (excess + 1), light)
    shown = light.copy(interpretation="scrgb").colourspace("srgb")
    return shown.bandjoin(image[3]) if image.bands == 4 else shown


def _shrunk(image: pyvips.Image, side: int) -> pyvips.Image:
    factor = max(1, max(image.width, image.height) // side)
    return image.shrink(min(factor, image.width), min(factor, image.height))


def _linear(image: pyvips.Image, transfer: int) -> pyvips.Image:
    """Return linear light, with paper white at 1, by the curves of ITU-R BT.2100."""
    signal = image / 255
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        ratio = (power > 0.8359375).ifthenelse(power - 0.8359375, 0) / (
            18.8515625 - 18.6875 * power
        )
        return ratio ** (1 / 0.1593017578125) * (10000 / PAPER_WHITE_NITS)
    if transfer == HLG:
        bright = (((signal - 0.55991073) / 0.17883277).exp() + 0.28466892) / 12
        return (signal > 0.5).ifthenelse(bright, signal**2 / 3) ** 1.2 * (1000 / PAPER_WHITE_NITS)
    return image.colourspace("scrgb")
