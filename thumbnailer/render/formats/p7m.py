"""A signed file, drawn as the document inside it."""

import os

from ..errors import ErrorCode, RenderError
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile
from ..toolkit.signed import signed_content
from .embedded import read_attachment

# Each person who signs in turn may add a wrapper.
MAX_WRAPPERS = 8


def prepare(file: InputFile) -> Cover:
    if file.depth >= MAX_WRAPPERS:
        raise RenderError(ErrorCode.TOO_LARGE, f"The file has over {MAX_WRAPPERS} wrappers.")
    name = os.path.splitext(file.name)[0] if file.extension in (".p7m", ".p7s") else file.name
    cover = read_attachment(signed_content(file.rewound().read(), "signed file"), name, file)
    cover.format = None
    return cover
