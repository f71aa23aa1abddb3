"""What the service and a template say to each other."""

from ...messages import Message, Name, Sentence


class Configure(Message):
    max_memory_bytes: int
    must_confine: bool


class Ready(Message):
    layers: list[str]
    """What it is confined by."""


class Fork(Message):
    """Comes with the new child's socket, and the file for its standard error."""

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
