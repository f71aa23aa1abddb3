from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

from thumbnailer.render.engines.chromium.discovery import find_browser

from .processes import eventually

# A cached picture can have a width while it is still being revalidated.
LOADED = """[...document.querySelectorAll("#grid :is([state=ready], [state=failed])")]
    .map((element) => element.shadowRoot.querySelector("img"))
    .filter((image) => image.complete && image.naturalWidth).length"""


@asynccontextmanager
async def chromium(**options):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_browser(None), **options)
        yield browser
        await browser.close()


@asynccontextmanager
async def visitor(**options):
    """A person's browser."""
    async with chromium() as browser:
        yield await browser.new_page(**options)


async def shows_pictures(page, count):
    """Polls from here: the gallery forbids the `eval` that Playwright would poll with."""

    async def has_them():
        return await page.evaluate(LOADED) == count

    await eventually(has_them)
