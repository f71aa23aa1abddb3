"""TGA images."""

from ..toolkit import pillow
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile

FOOTER = b"TRUEVISION-XFILE.\0"


def recognises(file: InputFile) -> bool:
    """A TGA has no signature at its start, and old ones have no footer, so the name counts too."""
    return file.extension == ".tga" or file.tail(len(FOOTER)) == FOOTER


def prepare(file: InputFile) -> Cover:
    return pillow.read(file, "TGA")
