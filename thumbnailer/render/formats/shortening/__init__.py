"""Cuts long files short before LibreOffice reads them. It would load and lay out all of a file."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ...errors import RenderError
from ...toolkit.damage import DAMAGE
from ...toolkit.input_file import InputFile
from ..saved_fields import with_saved_references
from .doc import start_of_doc
from .odt import start_of_odt
from .rtf import start_of_rtf

# Lengths are in characters. The first is about five pages.
FIRST_LENGTH = 20_000
GROWTH = 5

# Each returns about so many characters, or None if the file has under twice as many.
CUTTERS: dict[str, Callable[[InputFile, int], InputFile | None]] = {
    "rtf": start_of_rtf,
    "doc": start_of_doc,
    "odt": start_of_odt,
    "fodt": start_of_odt,
}


class Start(NamedTuple):
    file: InputFile
    refers_to_rest: bool
    """It has fields, such as the number of pages, that now show the text that was saved."""


def starts_of(file: InputFile, extension: str) -> Iterator[Start]:
    """Yield ever longer starts of a long text document. Other files have none."""
    length = FIRST_LENGTH
    with suppress(RenderError, *DAMAGE):  # LibreOffice has the last word on a damaged file.
        while extension in CUTTERS and (start := CUTTERS[extension](file, length)):
            frozen = with_saved_references(start, extension)
            yield Start(frozen, refers_to_rest=frozen is not start)
            length *= GROWTH
