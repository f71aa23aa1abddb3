"""The gallery's reader."""

import re

import pytest
from playwright.async_api import expect

from tests.support.documents import pdf_in_colours
from tests.support.gallery import PHONE
from tests.support.pictures import RED, colour_at, is_near, swatch
from tests.support.processes import eventually

COLOURS = [(15 * number, 250 - 15 * number, 100) for number in range(14)]


@pytest.fixture
async def address(site):
    server = await site.start("serve", page_cache_bytes="64MiB")
    site.submit("photo", swatch(RED), name="photo.png")
    site.submit("book", pdf_in_colours([*COLOURS[:4], None, *COLOURS[5:]]), name="book.pdf")
    await site.settled("photo"), await site.settled("book")
    return server.url


async def shows_page(gallery, number):
    await expect(gallery.detail.locator(".place")).to_have_text(f"{number} of 14")
    await expect(gallery.detail.locator(".frame[aria-busy=false] .page")).to_be_visible()

    async def has_its_colour():
        seen = await gallery.detail.locator(".frame").screenshot()
        return is_near(colour_at(seen), COLOURS[number - 1], 6)

    await eventually(has_its_colour)


async def test_leafing_with_keys_buttons_and_the_strip(new_gallery, address):
    gallery = await new_gallery()
    page, detail = gallery.page, gallery.detail
    await gallery.open(address)
    await gallery.press("book.pdf")
    await shows_page(gallery, 1)
    history = await page.evaluate("history.length")
    for key, number in ("ArrowRight", 2), ("PageDown", 3), ("End", 14), ("ArrowLeft", 13):
        await page.keyboard.press(key)
        await shows_page(gallery, number)
    await gallery.button("Page 3").click()
    await expect(page).to_have_url(re.compile("#document=book&page=3$"))
    assert await page.evaluate("history.length") == history
    await page.reload()
    await shows_page(gallery, 3)
    await expect(gallery.button("Page 2").locator("img")).to_have_js_property("naturalHeight", 256)

    await gallery.button("Page 5").click()
    await expect(detail.locator(".problem")).to_be_visible()
    await expect(detail.locator(".frame img")).to_have_count(0)
    await gallery.press("Next page")
    await shows_page(gallery, 6)
    await expect(detail.locator(".problem")).to_be_hidden()
    await gallery.press("Enlarge")
    await expect(detail.locator(".page")).to_have_js_property("naturalHeight", 2048)

    await page.goto(f"{address}/#document=book&page=99")
    await page.reload()
    await shows_page(gallery, 14)
    await page.keyboard.press("ArrowRight")
    await expect(detail.locator("h2")).to_have_text("photo.png")
    await expect(detail.locator(".place")).to_have_text("1 of 1")


async def test_new_content_and_lost_access_reach_the_open_reader(new_gallery, address, site):
    gallery = await new_gallery()
    await gallery.open(address)
    await gallery.press("book.pdf")
    await shows_page(gallery, 1)
    site.submit("book", pdf_in_colours([RED, RED]), name="book.pdf")
    await expect(gallery.detail.locator(".place")).to_have_text("1 of 2")
    site.sql("SELECT thumbnailer.revoke_view('book', 'owner')")
    await expect(gallery.detail).to_be_hidden()
    await expect(gallery.detail.locator("img")).to_have_count(0)


async def test_phone_shows_a_wide_page_and_turns_it_with_a_swipe(new_gallery, address):
    gallery = await new_gallery(**PHONE, device_scale_factor=3)
    await gallery.open(address)
    await gallery.button("book.pdf").tap()
    await shows_page(gallery, 1)
    large = gallery.detail.locator(".page")
    assert (await large.bounding_box())["width"] > 300
    await expect(large).to_have_js_property("naturalHeight", 2048)
    devtools = await gallery.page.context.new_cdp_session(gallery.page)
    for start, end, number in (300, 60, 2), (300, 60, 3), (60, 300, 2):
        for type, xs in ("touchStart", [start]), ("touchMove", [end]), ("touchEnd", []):
            points = [{"x": x, "y": 300} for x in xs]
            await devtools.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})
        await shows_page(gallery, number)
