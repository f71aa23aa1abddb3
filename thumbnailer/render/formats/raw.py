"""Camera raw: the preview that it carries if that is large enough, or else the developed photo."""

from contextlib import suppress

from PIL import Image

from ..errors import ErrorCode, RenderError
from ..toolkit import vips
from ..toolkit.cover import Cover, to_vips
from ..toolkit.damage import Damaged, decoding
from ..toolkit.input_file import InputFile
from .embedded import read_figure
from .registry import FORMATS
from .tiff import first_directory

DNG_VERSION, MAKE, SUB_DIRECTORIES, PHOTOMETRIC, MOSAIC = 50706, 271, 330, 262, 32803
# The keys are LibRaw's numbers for orientations.
TURNS = {3: Image.Transpose.ROTATE_180, 5: Image.Transpose.ROTATE_90, 6: Image.Transpose.ROTATE_270}


def recognises(file: InputFile) -> bool:
    """Many raw files are TIFFs, whose first picture is a tiny preview or the sensor's mosaic."""
    tags = first_directory(file)
    is_cameras = MAKE in tags and (
        SUB_DIRECTORIES in tags or FORMATS["raw"].has_extension(file.extension)
    )
    return is_cameras or DNG_VERSION in tags or tags.get(PHOTOMETRIC) == MOSAIC


def prepare(file: InputFile) -> Cover:
    # This is slow to import, and `recognises` is called for every TIFF without needing it.
    import rawpy

    with decoding(), rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file.rewound())
        except rawpy.LibRawFileUnsupportedError:
            raise RenderError(
                ErrorCode.UNSUPPORTED, "This camera's raw files are not supported."
            ) from None
        vips.check_pixels(raw.sizes.width, raw.sizes.height, file)
        with suppress(rawpy.LibRawError, Damaged, RenderError):
            carried = raw.extract_thumb().data
            if isinstance(carried, bytes):
                preview = read_figure(carried, file, file.size).image
            else:
                preview = Image.fromarray(carried).convert("RGB")
            if max(preview.size) >= file.size:
                turn = TURNS.get(raw.sizes.flip)
                return Cover(preview if turn is None else preview.transpose(turn))
        is_large = max(raw.sizes.width, raw.sizes.height) >= 2 * file.size
        developed = Image.fromarray(raw.postprocess(half_size=is_large, use_camera_wb=True))
    return vips.fit(to_vips(developed.convert("RGB")).copy(interpretation="srgb"), file)
