"""What the service and the template say to each other."""

from ...messages import Message, Name, Sentence


class Confined(Message):
    """The template's greeting."""

    layers: list[str]


class Fork(Message):
    """Comes with the new decoder's socket, and the file for its standard error."""

    preload: list[Name]
    """Formats to import first, so that this decoder and later ones need not."""


class Forked(Message):
    pid: int
    broken: dict[Name, Sentence]
    """The formats that could not be imported, and why."""


class Reap(Message):
    pid: int


class Reaped(Message):
    exit_code: int
    """Negative for a signal."""
    peak_bytes: int
