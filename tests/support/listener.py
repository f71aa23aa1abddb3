import socket
from contextlib import contextmanager

import pytest


@contextmanager
def unvisited_address():
    """The address of a listener of our own, which fails the test if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
