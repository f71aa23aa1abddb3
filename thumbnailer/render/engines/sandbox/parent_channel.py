"""The service's end of a socket that carries messages, and with them a few descriptors."""

import asyncio
import select
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ...messages import FRAME, Expected, Message, parse_header

# The longest message is the outline of a workbook with a thousand sheets.
MAX_FIELDS_BYTES = 2**20
READ_BYTES = 2**18


class ParentChannel:
    """Raises `EOFError` or `OSError` if the child is gone, and `ValueError` for a bad message."""

    def __init__(self, connection: socket.socket, max_file_bytes: int) -> None:
        connection.setblocking(False)
        self._socket = connection
        self._max_file_bytes = max_file_bytes
        self._users = 0
        self._is_closed = False

    @property
    def is_open(self) -> bool:
        if self._is_closed:
            return False
        poller = select.poll()
        poller.register(self._socket, select.POLLHUP)
        return not poller.poll(0)

    async def send(self, message: Message, descriptors: Sequence[int] = ()) -> None:
        # The child has read all that we sent before, so a frame always fits in the socket's buffer.
        header = message.header()
        sent = socket.send_fds(self._socket, [header], descriptors)
        for rest in filter(None, (header[sent:], message.payload)):
            with self._in_use():
                await asyncio.get_running_loop().sock_sendall(self._socket, rest)

    async def receive(self, *expected: type[Expected]) -> Expected:
        kind_size, fields_size, payload_size = FRAME.unpack(await self._read(FRAME.size))
        if fields_size > MAX_FIELDS_BYTES:
            raise ValueError("the fields are too long")
        header = await self._read(kind_size + fields_size)
        message = parse_header(header[:kind_size], header[kind_size:], *expected)
        message.check_payload_size(payload_size, self._max_file_bytes)
        return message.with_payload(await self._read(payload_size))

    def close(self) -> None:
        """A task that is reading or writing gets an error, where it would wait for ever."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        if not self._users:
            self._socket.close()
        self._is_closed = True

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        """The event loop must stop watching the descriptor before it is closed and reused."""
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if self._is_closed:
                self.close()

    async def _read(self, size: int) -> bytes:
        """Memory is taken as the bytes arrive, and not for what the child merely announces."""
        loop, pieces = asyncio.get_running_loop(), []
        while size:
            with self._in_use():
                piece = await loop.sock_recv(self._socket, min(size, READ_BYTES))
            if not piece:
                raise EOFError
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)
