"""For the gallery's tests. A file's tests share a browser and a server, which are slow to start."""

import pytest

from tests.support.browser import chromium
from tests.support.gallery import Gallery
from tests.support.installation import QUICK, Installation


@pytest.fixture(scope="module")
async def browser():
    async with chromium() as shared:
        yield shared


@pytest.fixture(scope="module")
async def shared_site(cluster):
    site = Installation(cluster, **QUICK, link_lifetime=86400, max_file_bytes="1MiB")
    try:
        site.address = (await site.start("serve", "--no-worker")).url
        yield site
    finally:
        await site.close()


@pytest.fixture
async def site(shared_site):
    """An empty installation, with a server at `address` and no worker."""
    yield shared_site
    for service in shared_site.services[1:]:
        await service.stop()
    shared_site.sql("SELECT thumbnailer.remove(id) FROM thumbnailer.documents")


@pytest.fixture
async def new_gallery(browser, site):
    """Opens a tab with Playwright's options. It is closed before `site` is emptied."""
    opened = []

    async def new(**options):
        opened.append(Gallery(await browser.new_page(**options), site.address))
        return opened[-1]

    yield new
    for gallery in opened:
        await gallery.page.unroute_all(behavior="ignoreErrors")
        await gallery.page.close()
    assert [fault for gallery in opened for fault in gallery.faults] == []


@pytest.fixture
async def gallery(new_gallery):
    """Signed in as `owner`."""
    gallery = await new_gallery()
    await gallery.open()
    return gallery
