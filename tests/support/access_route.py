"""An application's access route, in a thread of its own. It allows whatever is not withheld."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        ids = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["ids"]
        body = json.dumps({"ids": [id for id in ids if id not in self.server.withheld]}).encode()
        # With no ids to look up, a route does not touch its database.
        self.send_response(500 if ids and self.server.is_database_down else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class AccessRoute(ThreadingHTTPServer):
    withheld = frozenset()
    is_database_down = False

    @property
    def settings(self):
        url = f"http://127.0.0.1:{self.server_port}"
        return {"access": "http", "access_url": url, "access_token": "t"}

    def handle_error(self, *_):
        """A worker that is killed leaves its connection broken."""


@contextmanager
def access_route():
    with AccessRoute(("127.0.0.1", 0), Handler) as route:
        threading.Thread(target=route.serve_forever, daemon=True).start()
        try:
            yield route
        finally:
            route.shutdown()
