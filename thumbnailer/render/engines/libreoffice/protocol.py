"""What the service and a converter say to each other, besides what a decoder asks for."""

from ...errors import ErrorCode, Fault, RenderError
from ...messages import Message


class StartOffice(Message):
    """To a new converter, which answers `Ready`."""

    library: str
    scratch: str
    max_file_bytes: int
    """The limit for each file that LibreOffice writes."""


def could_not_write(detail: str) -> RenderError:
    """This very file may be what filled TMPDIR, so the machine is not taken to be at fault."""
    return RenderError(
        ErrorCode.UNAVAILABLE,
        "LibreOffice could not write its files. Is TMPDIR large enough?",
        fault=Fault.ENGINE,
        detail=detail,
    )
