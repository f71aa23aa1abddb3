"""A loopback proxy that can lose connections without a word, as a NAT or a load balancer does."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, target):
        """`target` is a port on loopback, or the path of a Unix socket."""
        self.target = target
        self.port = 0
        self.carried = self.swallowed = 0
        self.swallows_after = None
        """Bytes that, once a client has sent them, make its connection a black hole."""
        self._sockets = []
        self._silent = set()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self._sockets.append(listener)
        _in_background(self._accept, listener)

    def stop(self):
        while self._sockets:
            _close(self._sockets.pop(0))

    def black_hole(self):
        """The open connections stay open, and never carry anything again. New ones work."""
        self._silent.update(self._sockets)

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                is_port = isinstance(self.target, int)
                server = socket.socket(socket.AF_INET if is_port else socket.AF_UNIX)
                self._sockets += [client, server]
                for each in [client, server] if is_port else [client]:
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                server.connect_ex(("127.0.0.1", self.target) if is_port else str(self.target))
                _in_background(self._carry, client, server)
                _in_background(self._carry, server, client)

    def _carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                if self.swallows_after and self.swallows_after in data:
                    self._silent.update([source, target])
                if source in self._silent:
                    self.swallowed += len(data)
                else:
                    self.carried += len(data)
                    target.sendall(data)
        if source not in self._silent:
            _close(source), _close(target)


def _in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _close(each):
    with suppress(OSError):
        each.shutdown(socket.SHUT_RDWR)
    each.close()
