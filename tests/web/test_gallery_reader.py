"""The gallery's reader."""

import re

import pytest
from playwright.async_api import expect

from fixtures import SAMPLES
from tests.support.documents import pdf_in_colours
from tests.support.gallery import PHONE
from tests.support.pictures import RED, swatch
from tests.support.viewer import shows

COLOURS = [(15 * number, 250 - 15 * number, 100) for number in range(14)]


@pytest.fixture
async def address(site):
    server = await site.start("serve", page_cache_bytes="64MiB")
    site.submit("photo", swatch(RED), name="photo.png")
    site.submit("book", pdf_in_colours([*COLOURS[:4], None, *COLOURS[5:]]), name="book.pdf")
    await site.settled("photo"), await site.settled("book")
    return server.url


async def shows_page(gallery, number):
    await shows(gallery.page.locator("#reader"), f"{number} of 14", COLOURS[number - 1])


async def test_page_is_kept_in_the_address_and_the_last_is_the_end(new_gallery, address):
    gallery = await new_gallery()
    page = gallery.page
    await gallery.open(address)
    await gallery.press("book.pdf")
    await shows_page(gallery, 1)
    history = await page.evaluate("history.length")
    for number in 2, 3:
        await page.keyboard.press("ArrowRight")
        await shows_page(gallery, number)
    await expect(page).to_have_url(re.compile("#document=book&page=3$"))
    assert await page.evaluate("history.length") == history
    await page.reload()
    await shows_page(gallery, 3)

    await page.goto(f"{address}/#document=book&page=99")
    await page.reload()
    await shows_page(gallery, 14)
    for key in "ArrowRight", "ArrowLeft":
        await page.keyboard.press(key)
    await shows_page(gallery, 13)
    await gallery.press("Next document")
    await expect(gallery.detail.locator(".place")).to_have_text("1 of 1")


async def test_new_content_and_lost_access_reach_the_open_reader(new_gallery, address, site):
    gallery = await new_gallery()
    await gallery.open(address)
    await gallery.press("book.pdf")
    await shows_page(gallery, 1)
    site.submit("book", pdf_in_colours([RED, RED]), name="book.pdf")
    await shows(gallery.page.locator("#reader"), "1 of 2", RED)
    site.sql("SELECT thumbnailer.revoke_view('book', 'owner')")
    await expect(gallery.detail).to_be_hidden()
    await expect(gallery.detail.locator("canvas:not([hidden])")).to_have_count(0)


async def test_phone_on_its_side_shows_a_large_slide_and_all_that_is_said(
    new_gallery, address, site
):
    gallery = await new_gallery(**PHONE | {"viewport": {"width": 700, "height": 360}})
    page, detail = gallery.page, gallery.detail
    site.submit("bad", b"%PDF-", name=f"{'A long name, ' * 20}final.pdf")
    site.submit("deck", (SAMPLES / "plan.pptx").read_bytes(), name="plan.pptx")
    await site.settled("bad"), await site.settled("deck")
    await gallery.open(address)
    await gallery.button("plan.pptx").tap()
    slide = detail.get_by_role("img", name="Page 1")
    await expect(slide).to_be_in_viewport(ratio=0.95)
    assert (await slide.bounding_box())["width"] >= 420
    overscroll = "(element) => getComputedStyle(element).overscrollBehaviorX"
    assert await detail.locator(".pages").evaluate(overscroll) == "contain"
    assert await page.locator("html").evaluate(overscroll) == "none"

    await gallery.button("Next document").tap()
    await expect(detail.locator("h2")).to_contain_text("final.pdf")
    await page.context.set_offline(True)
    for part in "h2", ".error", ".outage":
        await expect(detail.locator(part)).to_be_in_viewport(ratio=1)
