from urllib.parse import quote

from yarl import URL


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
