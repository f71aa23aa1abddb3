"""<thumbnailer-image> and <thumbnailer-viewer>, in an application of another origin."""

import re
import subprocess

import pytest
from playwright.async_api import expect

from tests.support.documents import pdf_in_colours
from tests.support.gallery import PHONE, Gate
from tests.support.installation import QUICK, Installation, signed
from tests.support.office import workbook
from tests.support.pictures import RED, swatch
from tests.support.processes import ROOT, eventually
from tests.support.viewer import Host, events_of, set_on, shows

COLOURS = [(number * 37 % 256, number * 91 % 256, 100) for number in range(301)]
IMAGE, VIEWER = "thumbnailer-image", "thumbnailer-viewer"
DRAG = """async (area) => {
    for (let step = 1; step <= 100; step++) {
      area.scrollTop = (area.scrollHeight * step) / 100;
      await new Promise(requestAnimationFrame);
    }
}"""
REACT = """
    import { createElement, StrictMode, useState } from "react";
    import { createRoot } from "react-dom/client";
    function Application() {
      const [[id, page], show] = useState(["book", 4]);
      const source = { api: API, token: TOKEN, document: id };
      const follow = ({ detail }) => show([id, detail.page]);
      return [
        createElement("button", { key: 1, onClick: () => show(["holed", 3]) }, `At ${page}`),
        createElement("thumbnailer-viewer",
          { key: 2, ...source, page, "onthumbnailer-page": follow }),
        createElement("thumbnailer-image", { key: 3, ...source }),
      ];
    }
    createRoot(document.body.appendChild(document.createElement("div")))
      .render(createElement(StrictMode, null, createElement(Application)));"""


@pytest.fixture(scope="module")
async def host(cluster):
    library = Installation(
        cluster, **QUICK, preview_sizes="512,1024", page_cache_bytes="64MiB", page_text=True
    )
    host = Host()
    async with host.server:
        try:
            host.api = (
                await library.start("serve", cors_origins=str(host.server.make_url("")))
            ).url
            host.library = library
            library.submit("book", pdf_in_colours(COLOURS[1:]), name="book.pdf")
            library.submit("holed", pdf_in_colours([RED, None, COLOURS[3]]), name="holed.pdf")
            await library.settled("book"), await library.settled("holed")
            yield host
        finally:
            await library.close()


@pytest.fixture
async def page(host, browser):
    async with host.visited(browser) as page:
        yield page


async def view(host, page, id, /, **more):
    viewer = await host.add(page, VIEWER, {"token": signed(), "document": id} | more)
    await viewer.evaluate("(viewer) => viewer.focus()")
    return viewer


async def at_page(viewer, number):
    await shows(viewer, f"{number} of 300", COLOURS[number])


async def test_500_images_share_their_lookups_and_fill_in(host, page):
    library = host.library
    library.sql(
        "SELECT thumbnailer.submit(n::text, 'owner', 'a.pdf', %s, start_after => now() + '1 day')"
        " FROM generate_series(1, 500) n",
        swatch(RED),
    )
    ids = ["absent", "x" * 300, *map(str, range(1, 501))]
    token = signed()
    images = await host.add(page, IMAGE, *({"token": token, "document": id} for id in ids))
    await expect(images.nth(2)).to_have_attribute("state", "waiting")
    await expect(images.nth(2).locator("img")).to_have_js_property("naturalHeight", 200)  # an icon
    assert [await images.nth(index).get_attribute("state") for index in (0, 1, 400)] == [
        *("missing", "missing", "loading")
    ]
    library.sql("SELECT thumbnailer.retry('1')")
    await expect(images.nth(2)).to_have_attribute("state", "ready")
    await images.last.scroll_into_view_if_needed()
    await expect(images.last).to_have_attribute("state", "waiting")
    assert len([url for url in page.asked if "lookup?wait=0" in url]) <= 3
    assert [event["code"] for event in await events_of(page, "error")] == ["not_found"] * 2


async def test_image_blurs_then_sharpens_and_takes_a_new_token(host, page):
    gate = Gate(0)
    await page.route("**/v1/thumbnail?*", gate.carry)
    expired = {"token": signed(exp=1), "document": "book"}
    image = (await host.add(page, IMAGE, expired, expired)).first
    await eventually(lambda: events_of(page, "unauthorized"))
    await set_on(image, token=signed())
    await expect(image.locator("canvas")).to_be_visible()
    gate.open()
    await expect(image.locator("canvas")).to_have_count(0)
    await expect(image.get_by_alt_text("book.pdf")).to_be_visible()
    assert len(await events_of(page, "unauthorized")) == 1
    assert not any("size=" in url for url in page.asked)

    await image.evaluate("(image) => { image.style.width = '500px' }")
    await eventually(lambda: any("size=512" in url for url in page.asked))
    await set_on(image, token=signed(sub="stranger"))
    await expect(image).to_have_attribute("state", "missing")
    await expect(image.locator("img")).to_have_count(0)


async def test_image_whose_link_is_refused_asks_again(host, page):
    await page.route("**/v1/thumbnail?*", lambda route: route.fulfill(status=401), times=1)
    await host.add(page, IMAGE, {"token": signed(), "document": "book"})
    [event] = await eventually(lambda: events_of(page, "load"))
    assert event["document"]["name"] == "book.pdf"


async def test_page_1_comes_before_the_count_and_only_stops_are_fetched(host, page):
    gate = Gate(0)
    await page.route("**/pages?*", gate.carry)
    viewer = await view(host, page, "book")
    await shows(viewer, "1 of …", COLOURS[1])
    gate.open()
    await at_page(viewer, 1)
    await viewer.locator(".pages").evaluate(DRAG)
    await at_page(viewer, 300)
    assert len([url for url in page.asked if "?size=" in url]) < 30

    await viewer.get_by_label("Page", exact=True).fill("150")
    await page.keyboard.press("Enter")
    await at_page(viewer, 150)
    for key, number in ("ArrowRight", 151), ("End", 300), ("ArrowRight", 300), ("Home", 1):
        await page.keyboard.press(key)
        await at_page(viewer, number)
    assert {"page": 151, "count": 300} in await events_of(page, "page")
    assert await viewer.locator(".page").count() < 5


async def test_zoom_keeps_its_point_and_the_keys_scroll(host, page):
    viewer = await view(host, page, "book", page=7)
    await at_page(viewer, 7)
    picture = viewer.get_by_role("img", name="Page 7")

    async def point():
        box = await picture.bounding_box()
        return [(750 - box["x"]) / box["width"], (400 - box["y"]) / box["height"]]

    before = await point()
    await page.mouse.dblclick(750, 400)
    await expect(picture).to_have_js_property("height", 2048)
    assert await point() == pytest.approx(before, abs=0.005)
    await page.keyboard.press("ArrowLeft"), await page.keyboard.press("ArrowDown")
    across, down = await point()
    assert across < before[0] - 0.02 and down > before[1] + 0.02

    # The next page opens at its top left, and the button keeps the focus while it loads.
    await page.route("**/pages/8?*", (gate := Gate(0)).carry)
    await (button := viewer.get_by_role("button", name="Next page")).press("Enter")
    await expect(button).to_be_focused()
    gate.open()
    await at_page(viewer, 8)
    box = await viewer.get_by_role("img", name="Page 8").bounding_box()
    assert 0 < box["x"] < 40 and 0 < box["y"] < 80


async def test_phone_pinches_and_keeps_its_place_when_turned(host, browser):
    async with host.visited(browser, **PHONE) as page:
        viewer = await view(host, page, "book", page=20)
        await at_page(viewer, 20)
        await page.set_viewport_size({"width": 700, "height": 360})
        await at_page(viewer, 20)
        devtools = await page.context.new_cdp_session(page)
        for type, xs in ("touchStart", [300, 400]), ("touchMove", [250, 450]), ("touchEnd", []):
            points = [{"x": x, "y": 200} for x in xs]
            await devtools.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})
        await expect(viewer.locator(".fit")).to_have_text("200%")
        await at_page(viewer, 20)


async def test_viewer_outlasts_a_token_an_outage_and_429_but_not_lost_access(host, page):
    viewer = await view(host, page, "book", page=40)
    await at_page(viewer, 40)
    await set_on(viewer, token=signed(exp=1))
    await eventually(lambda: events_of(page, "unauthorized"))
    await expect(viewer.locator(".notice")).to_have_text("Your session has ended.")
    await set_on(viewer, token=signed())
    await expect(viewer.locator(".notice")).to_be_hidden()
    await at_page(viewer, 40)

    await page.context.set_offline(True)
    await set_on(viewer, page=60)
    await expect(viewer.locator(".notice")).to_contain_text("cannot be reached")
    busy = {"status": 429, "headers": {"Access-Control-Allow-Origin": "*"}}
    await page.route("**/pages/60?size=*", lambda route: route.fulfill(**busy), times=1)
    await page.context.set_offline(False)
    await at_page(viewer, 60)
    await expect(viewer.locator(".notice")).to_be_hidden()
    assert await events_of(page, "error") == []

    await set_on(viewer, token=signed(sub="stranger"))
    await expect(viewer.locator(".notice")).to_be_visible()
    await expect(viewer.locator("canvas:not([hidden])")).to_have_count(0)


async def test_pages_of_two_versions_are_never_mixed(host, page):
    host.library.submit("changing", pdf_in_colours([RED] * 9), name="a.pdf")
    await host.library.settled("changing")
    viewer = await view(host, page, "changing")
    await shows(viewer, "1 of 9", RED)
    host.library.submit("changing", pdf_in_colours(COLOURS[1:9]), name="a.pdf")
    for number in 6, 1:
        await set_on(viewer, page=number)
        await shows(viewer, f"{number} of 8", COLOURS[number])


async def test_what_is_missing_is_said_and_sheets_have_names(host, page):
    viewer = await view(host, page, "holed", page=2)
    await expect(viewer.locator("[data-number='2'] .page-notice")).to_be_in_viewport(ratio=1)
    assert [event["page"] for event in await events_of(page, "error")] == [2]
    await viewer.get_by_role("button", name="Next page").click()
    await shows(viewer, "3 of 3", COLOURS[3])

    host.library.submit("log", b"line\n" * 100_000, name="a.log")
    await set_on(viewer, document="log")
    await expect(viewer.locator(".notice")).to_have_text("These pages show only part of the file.")
    host.library.sql(
        "UPDATE thumbnailer.pages SET incomplete = true, etag = md5(etag) WHERE document_id = 'log'"
    )
    await viewer.evaluate("(viewer) => viewer.refresh()")
    await expect(viewer.locator("[data-number='1'] .page-notice")).to_contain_text("left out")

    def two_sheets(book):
        book.add_worksheet("Long").write_column(0, 0, range(200))
        book.add_worksheet("<b>Notes").write(0, 0, "A note")

    host.library.submit("sheets", workbook(two_sheets), name="a.xlsx")
    await set_on(viewer, document="sheets")
    await viewer.get_by_label("Sheet").select_option("<b>Notes")
    await expect(viewer.locator(".place")).to_have_text(re.compile(r"^([3-9]) of \1$"))


async def test_text_is_selected_read_aloud_and_stays_text(host, page):
    markup = "<img src=x onerror=alert(1)> & more"
    host.library.submit("words", f"First line\n{markup}".encode())
    viewer = await view(host, page, "words")
    await expect(viewer.locator(".line")).to_have_text(["First line", markup])
    assert f"First line {markup}" in await viewer.locator(".page").aria_snapshot()
    first, last = [await line.bounding_box() for line in await viewer.locator(".line").all()]
    await page.mouse.move(first["x"] + 1, first["y"] + 8), await page.mouse.down()
    await page.mouse.move(last["x"] + last["width"] - 1, last["y"] + 8), await page.mouse.up()
    await page.keyboard.press("Control+c")
    await page.evaluate("document.body.append(document.createElement('textarea'))")
    await page.locator("textarea").press("Control+v")
    await expect(page.locator("textarea")).to_have_value(f"First line\n{markup}")


async def test_find_goes_through_the_pages_and_can_be_stopped(host, page):
    filler = "Nothing here\n" * 100
    host.library.submit("long", f"{filler}The CAFÉ\n(open)\n{filler * 2}a café (open)".encode())
    viewer = await view(host, page, "long")
    status = viewer.locator(".find-status")
    await expect(viewer.locator(".line").first).to_be_attached()
    await expect(viewer.locator(".place")).to_have_text("1 of 7")
    await page.route("**/pages/5?format=text*", (gate := Gate(0)).carry)
    await page.keyboard.press("Control+f")
    await page.keyboard.type("cafe (open)\n")
    await expect(status).to_have_text("1 of 1 match, searched 4 of 7 pages")
    await expect(viewer.locator("mark")).to_have_text(["CAFÉ", "(open)"])
    await expect(viewer.locator("mark").first).to_be_in_viewport()
    await viewer.get_by_role("button", name="Stop").click()
    await expect(status).to_have_text("1 of 1 match, stopped after 4 of 7 pages")

    gate.open()
    await page.keyboard.type(" \n")
    await expect(status).to_have_text("1 of 2 matches")
    await page.keyboard.press("Enter")
    await expect(viewer.locator(".current-match")).to_have_text("café (open)")
    await expect(viewer.locator(".place")).to_have_text("7 of 7")
    await page.keyboard.press("Escape")
    await expect(viewer.locator("mark")).to_have_count(0)


async def test_in_react(host, browser):
    build = [ROOT / "node_modules/.bin/esbuild", "--bundle", f'--define:TOKEN="{signed()}"']
    host.script = subprocess.check_output(build, input=REACT, text=True, cwd=ROOT / "tests/node")
    try:
        async with host.visited(browser) as page:
            viewer = page.locator(VIEWER)
            await at_page(viewer, 4)
            await viewer.get_by_role("button", name="Next page").click()
            await page.get_by_role("button", name="At 5").click()
            await shows(viewer, "3 of 3", COLOURS[3])
            await expect(page.get_by_alt_text("holed.pdf")).to_be_visible()
    finally:
        host.script = ""
