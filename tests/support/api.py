import asyncio
import re
from urllib.parse import quote

from yarl import URL

from .processes import eventually


def path_of(id, rest=""):
    return f"/v1/documents/{quote(id, safe='')}{rest}"


class Api:
    def __init__(self, service, library, client):
        self.service = service
        self.url = service.url
        self._client = client
        self._manager = library.token(manage=True)

    async def __call__(self, method, path, token="", headers=(), **options):
        """Return the response, read. The token is the owner's, managing, unless given or None."""
        token = self._manager if token == "" else token
        headers = dict(headers) | ({"Authorization": f"Bearer {token}"} if token else {})
        url = URL(self.url + path, encoded=True)
        async with self._client.request(method, url, headers=headers, **options) as response:
            response.body = await response.read()
            is_json = response.body and response.content_type.endswith("json")
            response.data = await response.json(content_type=None) if is_json else None
        return response

    async def raw_upload(self, id, length, *more_headers):
        """Send only a PUT's headers, and return the connection's reader and writer."""
        reader, writer = await self.connect()
        headers = [f"Authorization: Bearer {self._manager}", f"Content-Length: {length}"]
        lines = [f"PUT {path_of(id)} HTTP/1.1", "Host: x", *headers, *more_headers, "\r\n"]
        writer.write("\r\n".join(lines).encode())
        return reader, writer

    async def connect(self):
        return await asyncio.open_connection("127.0.0.1", URL(self.url).port)

    async def metric(self, name):
        lines = (await self("GET", "/metrics")).body.decode().splitlines()
        [line] = [each for each in lines if each.startswith(f"thumbnailer_{name} ")]
        return float(line.split()[-1])

    async def has_waiting(self, count):
        async def are_all_waiting():
            return await self.metric("waiting_requests") == count

        await eventually(are_all_waiting)

    async def reports(self, **words):
        """Wait until /readyz names these problems with these words, or names none."""

        async def are_named():
            response = await self("GET", "/readyz")
            problems = response.data["problems"]
            assert response.status == (503 if problems else 200)
            if not words:
                return not problems
            return all(re.search(each, problems.get(name, "")) for name, each in words.items())

        await eventually(are_named)
