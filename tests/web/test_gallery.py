"""The gallery's grid and detail view."""

import io
import re

from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer
from PIL import Image
from playwright.async_api import expect
from yarl import URL

from fixtures import SAMPLES
from tests.support.api import Api, path_of
from tests.support.browser import shows_pictures
from tests.support.gallery import PHONE, file_of, notes
from tests.support.pictures import opened
from tests.support.processes import eventually
from thumbnailer.render import RENDERER_VERSION

MARKUP = "<img src=x onerror=alert(1)>.txt"
SET_STYLE = "(element, style) => { element.style.cssText = style }"
PLACES_OF_LETTERS = """({ firstChild: text }, run) => [...run].map((_, index) => {
    const letter = new Range();
    letter.setStart(text, text.data.indexOf(run) + index);
    letter.setEnd(text, letter.startOffset + 1);
    const { top, left } = letter.getBoundingClientRect();
    return [top, left];
})"""
SMALL_TARGETS = """[...document.querySelectorAll("button, input[type=search], label")]
    .filter((box) => box.checkVisibility() && Math.min(box.offsetWidth, box.offsetHeight) < 44)
    .map((it) => it.outerHTML)"""


def register(site, count):
    """Documents named `note 1` and up, which stay unfinished while no worker starts."""
    site.sql(
        "SELECT thumbnailer.register(n::text, 'owner', 'note ' || n, 'x') "
        "FROM generate_series(1, %s) n",
        count,
    )


def ink_on_nothing(colour):
    picture = Image.new("RGBA", (120, 120))
    picture.paste(colour, (40, 40, 80, 80))
    picture.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def contrast(*greys):
    """As WCAG defines it."""
    darker, lighter = sorted(((grey / 255 + 0.055) / 1.055) ** 2.4 + 0.05 for grey in greys)
    return lighter / darker


async def test_upload_revalidate_and_lose_access(gallery, site, client):
    page, api = gallery.page, Api(site.services[0], site, client)
    site.launch("worker")

    async def not_modified():
        metrics = (await api("GET", "/metrics")).body.decode().splitlines()
        return sum(
            float(line.split()[-1]) for line in metrics if "_total" in line and '"304"' in line
        )

    await expect(page.locator("#empty")).to_be_visible()
    await gallery.drop(SAMPLES / "report.pdf")
    await expect(gallery.summary).to_have_text("1 of 1 done")
    await gallery.add(file_of(MARKUP))
    await shows_pictures(page, 2)
    await expect(gallery.names).to_have_text([MARKUP, "report.pdf"])
    await expect(page.locator(".badge")).to_have_text(["", "3 pages"])
    await expect(gallery.summary).to_have_text("1 of 1 done")  # a new batch
    assert await not_modified() == 0

    await page.reload()
    await shows_pictures(page, 2)

    async def both_were_revalidated():
        return await not_modified() == 2

    await eventually(both_were_revalidated)

    address = await page.locator("#grid img").first.evaluate("(image) => image.currentSrc")
    for row in site.sql("TABLE thumbnailer.status"):
        await api("DELETE", path_of(row["id"], "/grants/owner"))
    await page.reload()
    await expect(page.locator("#empty")).to_be_visible()
    assert (await page.goto(address)).status == 404  # though it is in the browser's cache


async def test_filter_search_and_page_are_kept_in_the_address(gallery, site):
    page = gallery.page
    site.submit("old", name="Café & bar.txt")
    register(site, 100)
    await gallery.open()
    await gallery.choose("Queued")
    await page.fill("#search", "note")
    await expect(page).to_have_url(f"{site.address}/#filter=queued&search=note")
    for first in "note 100", "note 52":
        await expect(gallery.names.first).to_have_text(first)
        await expect(page.locator("#library")).to_have_attribute("aria-busy", "false")
        await gallery.press("Older")
    last_page = ["note 4", "note 3", "note 2", "note 1"]
    await expect(gallery.names).to_have_text(last_page)

    await page.reload()
    await expect(gallery.names).to_have_text(last_page)
    await expect(page.locator("#page-number")).to_have_text("Page 3")
    await expect(page.locator("#search")).to_have_value("note")
    await expect(page.get_by_label("Queued")).to_be_checked()
    await gallery.press("Newer")
    await expect(gallery.names.first).to_have_text("note 52")
    await page.go_back()
    await expect(gallery.names).to_have_text(last_page)

    await page.fill("#search", "café &")  # on no page that was loaded
    await expect(gallery.names).to_have_text(["Café & bar.txt"])
    await gallery.choose("Ready")
    await expect(page.locator("#no-match")).to_contain_text("No ready document matches “café &”")
    await expect(page.locator("#empty")).to_be_hidden()
    await gallery.press("Show all documents")
    await expect(gallery.cards).to_have_count(48)

    await page.goto(f"{site.address}/#filter=nonsense&after=nonsense")
    await expect(page).to_have_url(f"{site.address}/")
    await expect(gallery.names.first).to_have_text("note 100")
    await expect(page.locator("#outage")).to_be_hidden()


async def test_cards_in_view_move_ahead_of_their_backfill(gallery, site):
    register(site, 60)
    site.sql("SELECT thumbnailer.enqueue_pending()")
    await gallery.open()
    moved = """SELECT array_agg(singleton_key::int ORDER BY singleton_key::int) FROM pgboss.job
        WHERE name = 'thumbnail-render' AND state = 'created' AND priority = 0"""
    ids = await eventually(lambda: site.value(moved))
    assert ids == list(range(ids[0], 61)) and 10 <= len(ids) < 48


async def test_focus_survives_paging_and_deleting(gallery, site):
    page = gallery.page
    register(site, 51)
    await gallery.open()
    for button, first in ("Older", "note 3"), ("Newer", "note 51"), ("Older", "note 3"):
        await gallery.press(button)
        await expect(gallery.button(first)).to_be_focused()
        await expect(gallery.button(first)).to_be_in_viewport()

    await gallery.press("Delete note 2")
    await gallery.answer("Cancel")
    await expect(gallery.button("Delete note 2")).to_be_focused()
    await gallery.press("Delete note 3")
    await gallery.answer("Delete")
    await expect(gallery.button("note 2")).to_be_focused()

    await gallery.press("note 1")
    await gallery.press("Delete note 1", gallery.detail)
    await gallery.answer("Delete")
    await expect(gallery.button("note 2")).to_be_focused()
    assert [id for id in "123" if site.status(id)] == ["2"]

    await gallery.press("Delete note 2")
    await gallery.answer("Delete")
    await expect(page.locator("#no-match")).to_contain_text("nothing more")
    await expect(page.locator("main")).to_be_focused()

    await gallery.press("Newer")
    await gallery.press("Delete note 4")
    await page.context.set_offline(True)
    await gallery.answer("Delete")
    await expect(page.locator("#notice")).to_contain_text("note 4 was not deleted")
    await expect(page.locator("#notice")).to_be_in_viewport()
    await expect(gallery.cards).to_have_count(48)
    await expect(page.locator("#outage")).to_be_visible()
    await page.context.set_offline(False)
    await expect(page.locator("#notice")).to_be_hidden()


async def test_typing_a_search_does_not_scroll(gallery, site):
    page = gallery.page
    register(site, 48)
    await gallery.open()
    await page.locator("#search").focus()
    await page.evaluate("scrollTo(0, 900)")
    await page.locator("#search").evaluate("(field) => { field.oninput = null }")
    await page.keyboard.type("note")
    assert await page.evaluate("scrollY") == 900


async def test_name_cannot_turn_its_own_end_round(gallery, site):
    await gallery.add(file_of("photo\u202egnp.exe"))
    await expect(gallery.names).to_have_text(["photognp.exe"])
    await gallery.press("Delete photognp.exe")
    assert "\u202e" not in await gallery.page.content()


async def test_detail_view(new_gallery, site):
    gallery = await new_gallery(locale="en-GB", timezone_id="Asia/Tokyo", device_scale_factor=2)
    page, detail = gallery.page, gallery.detail
    site.launch("worker", preview_sizes="512,1024")
    name = f"{'A very long name, ' * 12}{MARKUP}.pdf"
    site.submit("bad", b"%PDF-", name="bad.pdf")
    site.submit("a/report", (SAMPLES / "report.pdf").read_bytes(), name=name)
    site.submit("hidden", owner="other")
    await site.settled("bad"), await site.settled("a/report")
    site.sql("UPDATE thumbnailer.documents SET created_at = '2020-03-04 20:06:07Z'")
    site.sql("UPDATE thumbnailer.thumbnails SET incomplete = true")
    await gallery.open()
    await shows_pictures(page, 2)
    chosen = await page.locator("#grid img").first.evaluate("(image) => image.currentSrc")
    assert opened(await (await page.request.get(chosen)).body()).height == 512  # at this density
    await gallery.cards.first.click()
    await expect(detail.locator("h2")).to_be_visible()
    await page.reload()
    await expect(detail.locator("h2")).to_have_text(re.compile("^A very long.*….*txt.pdf$"))
    await expect(page).to_have_title(f"{name} – Thumbnailer")
    facts = [name, "Ready", "PDF", "3 pages", "5 March 2020 at 05:06:07", "a/report"]
    await expect(detail.locator("dd:visible")).to_contain_text(facts)
    await expect(detail.get_by_text("Incomplete")).to_be_visible()
    await expect(detail.locator("img")).to_have_attribute("srcset", re.compile("size=1024"))

    await gallery.press("Next document")
    await expect(detail.locator(".error")).to_contain_text("damaged")
    await expect(detail.locator("[data-fact=code]")).to_have_text("corrupt")
    await expect(detail.get_by_text("Incomplete")).to_be_hidden()
    site.sql("UPDATE thumbnailer.original_pieces SET content = 'Mended'")
    await gallery.press("Retry bad.pdf", detail)
    await expect(detail.locator("[data-fact=state]")).to_have_text("Ready")
    await expect(detail.locator(".error")).to_be_hidden()
    await page.keyboard.press("Escape")
    await expect(page).to_have_url(f"{site.address}/")
    await expect(page).to_have_title("Thumbnailer")

    for id in "hidden", "x" * 300:
        await page.goto(f"{site.address}/#document={id}")
        await expect(page.locator("#notice")).to_contain_text("no such document")
        await gallery.press("Dismiss")
        await expect(page.locator("#notice")).to_be_hidden()
    await page.goto(f"{site.address}/#document=missing")
    await expect(page.locator("#notice")).to_be_visible()
    await gallery.press("bad.pdf")
    await expect(detail).to_be_visible()
    await expect(page.get_by_text("no such document")).to_have_count(0)

    await page.context.set_offline(True)
    await expect(detail.locator(".outage")).to_be_visible()


async def test_place_in_the_list_is_kept(gallery, site):
    page = gallery.page
    register(site, 100)
    await gallery.open()

    async def is_at(top):
        async def has_arrived():
            return await page.evaluate("scrollY") == top

        await eventually(has_arrived)

    await page.evaluate("scrollTo(0, 1500)")
    await page.reload()
    await is_at(1500)
    await page.locator("#older").dispatch_event("click")
    await expect(gallery.names.first).to_have_text("note 52")
    await is_at(0)
    await page.go_back()
    await is_at(1500)

    await gallery.choose("Queued")
    await page.get_by_label("Queued").press("Tab")
    await page.keyboard.press("Enter")
    await expect(gallery.button("Older")).to_be_focused()

    await gallery.press("note 54")
    await expect(gallery.detail).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(gallery.button("note 54")).to_be_focused()
    await eventually(lambda: "document" not in page.url)
    await page.go_back()  # This leaves the filter, and does not open the document again.
    await expect(page).to_have_url(f"{site.address}/")

    await gallery.press("note 53")
    for key, name in (
        ("Next", "note 52"),
        ("Previous", "note 53"),
        ("Next", "note 52"),
        ("Next", "note 51"),
    ):
        await expect(gallery.detail).to_be_visible()
        await gallery.press(f"{key} document")
        await expect(gallery.detail.locator("h2")).to_have_text(name)
    await page.keyboard.press("Escape")
    await expect(page.locator("#page-number")).to_have_text("Page 2")
    await expect(gallery.button("note 51")).to_be_focused()
    await expect(gallery.button("note 51")).to_be_in_viewport()


async def test_retry_is_offered_where_it_could_help_and_says_how_it_went(gallery, site):
    for name, code in ("locked", "encrypted"), ("blank", "empty"), ("damaged", "corrupt"):
        site.submit(name, b"%PDF-", name=name)
        site.sql("SELECT thumbnailer._fail(%s, %s, 'No.')", name, code)
    site.sql("UPDATE thumbnailer.documents SET refused_version = %s", RENDERER_VERSION)
    await gallery.open()
    await gallery.choose("Failed")
    await expect(gallery.page.locator(".card .retry:not([hidden])")).to_have_count(1)
    await gallery.press("Retry damaged")
    await expect(gallery.cards.first).to_have_attribute("data-state", "queued")
    await site.start("worker")
    await expect(gallery.page.locator("#notice")).to_contain_text("damaged failed again")
    await expect(gallery.names).to_have_text(["damaged", "blank", "locked"])


async def test_right_to_left_names_keep_their_order(gallery, site):
    names = {"דוח שנתי 2024 סופי.pdf": "2024", "תקציב Budget2025.xlsx": "Budget2025.xlsx"}
    for name in names:
        site.submit(name, name=name)
    await gallery.open()
    for name, run in names.items():
        places = await gallery.names.get_by_text(name).evaluate(PLACES_OF_LETTERS, run)
        assert len(places) == len(run) and places == sorted(places)


async def test_gallery_can_be_turned_off(site, client):
    api = Api(await site.start("serve", "--no-worker", gallery=False), site, client)
    statuses = [
        (await api("GET", path)).status for path in ("/", "/static/gallery.js", "/elements.js")
    ]
    assert statuses == [404, 404, 200]


async def test_long_and_equal_names_can_be_told_apart(new_gallery, site):
    gallery = await new_gallery(**PHONE)
    stem = "Minutes of the annual general meeting"
    names = [f"{stem} v1.pdf", f"{stem} v2.pdf", "scan.pdf", "scan.pdf"]
    names += [f"{stem} {year} as approved by the board.pdf" for year in (2019, 2020)]
    names += [f"Scan0{number} signed contract document.png" for number in (1, 2)]
    for number, name in enumerate(names):
        site.submit(f"id-{number}", name=name)
    await gallery.open()
    await expect(gallery.cards).to_have_count(len(names))
    looks = set()
    for card in await gallery.cards.all():
        # One at a time in one place, or rounding alone could make them differ.
        await card.evaluate(SET_STYLE, "position: fixed; top: 200px; width: 163px; z-index: 9")
        looks.add(await card.screenshot())
        await card.evaluate(SET_STYLE, "")
    assert len(looks) == len(names)


async def test_transparent_pictures_show_in_both_themes(gallery, site):
    page = gallery.page
    site.launch("worker")
    for colour in "black", "white":
        site.submit(colour, ink_on_nothing(colour), name=f"{colour}.png")
    await gallery.open()
    await shows_pictures(page, 2)
    for scheme in "light", "dark":
        await page.emulate_media(color_scheme=scheme)
        for image in await page.locator("#grid img").all():
            seen = Image.open(io.BytesIO(await image.screenshot())).convert("L")
            ink, around = seen.getpixel((60, 60)), seen.crop((10, 10, 30, 30)).getextrema()
            assert min(contrast(ink, grey) for grey in around) >= 3, scheme


async def test_phone(new_gallery, site):
    gallery = await new_gallery(**PHONE)
    page = gallery.page
    register(site, 50)
    await gallery.open()
    await gallery.add([*notes(1), file_of("large " * 30, bytes(2**20 + 1))])
    await expect(gallery.unsent).to_be_in_viewport()
    columns = await gallery.cards.evaluate_all("(all) => all.map((card) => card.offsetLeft)")
    assert len(set(columns)) == 2
    assert (await page.locator("header").bounding_box())["height"] <= 60
    assert await page.evaluate("document.documentElement.scrollWidth") == 360

    await gallery.button("Older").tap()  # so the panel does not cover it
    await gallery.button("note 1").tap()
    await gallery.button("Details").tap()
    await expect(gallery.button("Delete note 1", gallery.detail)).to_be_in_viewport()
    assert await page.evaluate(SMALL_TARGETS) == []


async def test_under_a_prefix(gallery, site, client):
    async def forward(request):
        url = URL(server.url + request.raw_path.removeprefix("/thumbs"), encoded=True)
        options = {"headers": request.headers, "data": await request.read()}
        async with client.request(request.method, url, **options) as answer:
            body = await answer.read()
        return web.Response(status=answer.status, headers=answer.headers, body=body)

    (routes := web.Application()).router.add_route("*", "/thumbs/{rest:.*}", forward)
    site.submit("note"), site.submit("damaged", b"%PDF-")
    async with LoopbackServer(routes) as proxy:
        for server in [
            site.launch("serve", public_url=f"http://localhost:{proxy.port}/thumbs"),
            site.launch("serve", "--no-worker", public_url="/thumbs"),
            site.services[0],  # which knows nothing of the prefix
        ]:
            await server.started()
            await gallery.open(proxy.make_url("/thumbs"))
            await shows_pictures(gallery.page, 2)
        await gallery.choose("Failed")
        await expect(gallery.page).to_have_url(re.compile("/thumbs/#filter=failed$"))
