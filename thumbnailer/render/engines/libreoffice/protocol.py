from ...messages import Message


class Start(Message):
    """To a new converter, which answers `Ready`."""

    library: str
    scratch: str
    max_file_bytes: int
    """For each file that it writes."""
