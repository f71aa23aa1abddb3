import pytest

from tests.support.api import Api


@pytest.fixture
async def serve(library, client):
    async def start(*arguments, **settings):
        return Api(await library.start("serve", *arguments, **settings), library, client)

    return start
