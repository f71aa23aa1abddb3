"""The service's end of a socket that carries messages, and with them a few descriptors."""

import asyncio
import select
import socket
from collections.abc import Sequence

from ...messages import FRAME, Expected, Message, parse

MAX_FIELDS_BYTES = 2**16


class ParentChannel:
    """Raises `EOFError` or `OSError` if the child is gone, and `ValueError` for nonsense."""

    def __init__(self, connection: socket.socket, max_payload_bytes: int) -> None:
        connection.setblocking(False)
        self._socket = connection
        self._max_payload_bytes = max_payload_bytes

    @property
    def is_open(self) -> bool:
        if self._socket.fileno() < 0:
            return False
        poller = select.poll()
        poller.register(self._socket, select.POLLHUP)
        return not poller.poll(0)

    async def send(self, message: Message, descriptors: Sequence[int] = ()) -> None:
        # The child has read all that came before, so a header fits in the socket's buffer.
        socket.send_fds(self._socket, [message.header()], descriptors)
        if message.payload:
            await asyncio.get_running_loop().sock_sendall(self._socket, message.payload)

    async def receive(self, *expected: type[Expected]) -> Expected:
        kind, fields, payload = FRAME.unpack(await self._read(FRAME.size))
        if fields > MAX_FIELDS_BYTES or payload > self._max_payload_bytes:
            raise ValueError("the message is too long")
        header = await self._read(kind + fields)
        return parse(header[:kind], header[kind:], await self._read(payload), *expected)

    def close(self) -> None:
        self._socket.close()

    async def _read(self, size: int) -> bytes:
        unfilled = memoryview(buffer := bytearray(size))
        while unfilled:
            count = await asyncio.get_running_loop().sock_recv_into(self._socket, unfilled)
            if not count:
                raise EOFError
            unfilled = unfilled[count:]
        return bytes(buffer)
