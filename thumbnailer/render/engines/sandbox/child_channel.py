"""A child's end of its socket to the service."""

import socket

from ...messages import FRAME, Expected, Message, parse_header

MAX_DESCRIPTORS = 2


class ChildChannel:
    def __init__(self, descriptor: int) -> None:
        self.descriptors: list[int] = []
        """The descriptors that came with the last message."""
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)

    def send(self, message: Message) -> None:
        self._socket.sendall(message.header())
        if message.payload:
            self._socket.sendall(message.payload)

    def receive(self, *expected: type[Expected]) -> Expected:
        """Return the next message. Raise `SystemExit` if the service has closed the socket."""
        frame, self.descriptors, _, _ = socket.recv_fds(self._socket, FRAME.size, MAX_DESCRIPTORS)
        if not frame:
            raise SystemExit
        kind, fields, payload = map(self._read, FRAME.unpack(frame))
        return parse_header(kind, fields, *expected).with_payload(payload)

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytes:
        return self._socket.recv(size, socket.MSG_WAITALL) if size else b""
