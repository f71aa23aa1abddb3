from ..toolkit import pillow
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile

FOOTER = b"TRUEVISION-XFILE.\0"


def recognises(file: InputFile) -> bool:
    """Its header is too plain to go by, and old files have no footer."""
    return file.extension == ".tga" or file.tail(len(FOOTER)) == FOOTER


def prepare(file: InputFile) -> Cover:
    return pillow.read(file, "TGA")
