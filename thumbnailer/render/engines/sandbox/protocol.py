"""What the service and a fork server say to each other."""

from ...messages import Message, Name, Sentence


class Configure(Message):
    max_memory_bytes: int
    must_confine: bool


class Ready(Message):
    layers: list[str]
    """The mechanisms that confine the process."""


class Fork(Message):
    """Asks for a new child. The child's socket and the file for its standard error come along."""

    preload: list[Name]
    """Formats for the fork server to import first, so that this decoder and later ones need not."""


class Forked(Message):
    pid: int
    broken: dict[Name, Sentence]
    """The formats that could not be imported, and why."""


class Reap(Message):
    pid: int


class Reaped(Message):
    exit_code: int
    """A negative code is the signal that ended the child."""
    peak_bytes: int
