import asyncio
import os

import aiohttp
import pytest
from hypothesis import settings

from tests.support.api import Api
from tests.support.installation import QUICK, Installation, temporary_cluster
from thumbnailer.cli import doctor
from thumbnailer.render import Renderer, RenderOptions

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own settings must not reach the commands that the tests start.
for name in [name for name in os.environ if name.startswith("THUMBNAILER_")]:
    if name != "THUMBNAILER_BROWSER_PATH":
        del os.environ[name]


@pytest.fixture(scope="module")
async def renderer():
    """It has no LibreOffice, which as a fallback would hide the failures of our own engines."""
    async with Renderer(RenderOptions(libreoffice_path="none")) as shared:
        yield shared


@pytest.fixture(scope="module")
async def with_libreoffice():
    async with Renderer() as shared:
        yield shared


@pytest.fixture
def without_samples(monkeypatch):
    """`doctor` then renders no samples, which take most of its time."""
    monkeypatch.setattr(doctor, "_samples", lambda _: asyncio.sleep(0, "not rendered"))


@pytest.fixture(scope="session")
def cluster():
    with temporary_cluster() as running:
        yield running


@pytest.fixture
async def blank(cluster):
    """An installation whose database is empty."""
    installation = Installation(cluster, **QUICK)
    yield installation
    for service in installation.services:
        print(service.output[-6000:])  # shown if the test fails
    await installation.close()


@pytest.fixture
async def library(blank):
    await blank.migrate()
    return blank


@pytest.fixture
async def client():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
async def serve(library, client):
    async def start(*arguments, **settings):
        return Api(await library.start("serve", *arguments, **settings), library, client)

    return start


@pytest.fixture
def spicedb():
    from tests.support.spicedb import LIBRARIES, SpiceDB

    if not LIBRARIES:
        pytest.skip("npm has no embedded SpiceDB for this platform")
    server = SpiceDB()
    yield server
    server.close()
