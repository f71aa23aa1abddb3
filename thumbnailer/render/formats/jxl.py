"""JPEG XL images."""

import pyvips
from imagecodecs import jpegxl_decode

from ..errors import out_of_memory
from ..toolkit import vips
from ..toolkit.colour import SRGB
from ..toolkit.cover import Cover
from ..toolkit.damage import Damaged, decoding
from ..toolkit.input_file import InputFile

SIGNATURE = b"\xff\x0a"
HEADER_BYTES = 11  # This covers the signature, and the longest way to write a size.
# The boxes that hold the codestream, and how many bytes come before it in each.
CODESTREAM_BOXES = {b"jxlc": 0, b"jxlp": 4}
RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
# To decode a lossless image, libjxl holds four planes of 32 bits, and the output takes as much
# again.
MOST_BYTES_PER_PIXEL = 32


def prepare(file: InputFile) -> Cover:
    content = file.rewound().read()
    width, height = _size(content)
    vips.check_pixels(width, height, file)
    try:
        with decoding():
            samples = jpegxl_decode(content, index=0)
    except Damaged as error:
        # libjxl gives the same error for damage and for lack of memory.
        if width * height * MOST_BYTES_PER_PIXEL > (limit := file.limits.max_memory_bytes):
            raise out_of_memory(limit, "libjxl") from error
        raise
    if samples.dtype.kind == "f":
        samples = (samples.clip(0, 1).astype("float32") * 255).astype("uint8")
    image, is_deep = pyvips.Image.new_from_array(samples), samples.itemsize > 1
    spaces = ("grey16", "rgb16") if is_deep else ("b-w", "srgb")
    return vips.fit(image.copy(interpretation=spaces[image.bands > 2]), file, cicp=SRGB)


def _size(content: bytes) -> tuple[int, int]:
    """Read the size from the header. The library has no call that does only that."""
    header = content[:HEADER_BYTES] if content.startswith(SIGNATURE) else _boxed_header(content)
    if not header.startswith(SIGNATURE):
        raise Damaged("no codestream")
    bits = int.from_bytes(header.removeprefix(SIGNATURE), "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return (take(5) + 1) * 8 if is_in_eighths else take((9, 13, 18, 30)[take(2)]) + 1

    is_in_eighths = take(1)
    height = side()
    if not (ratio := take(3)):
        return side(), height
    across, down = RATIOS[ratio - 1]
    return height * across // down, height


def _boxed_header(content: bytes) -> bytes:
    header, position = b"", 0
    while position < len(content) and len(header) < HEADER_BYTES:
        size, start = int.from_bytes(content[position : position + 4]), position + 8
        if size == 1:  # The real size follows, in 64 bits.
            size, start = int.from_bytes(content[start : start + 8]), start + 8
        end = position + size if size else len(content)
        if (skipped := CODESTREAM_BOXES.get(content[position + 4 : position + 8])) is not None:
            header += content[start + skipped : min(end, start + skipped + HEADER_BYTES)]
        position = max(start, end)
    return header
