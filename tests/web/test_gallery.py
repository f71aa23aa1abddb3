from playwright.async_api import expect

from fixtures import SAMPLES
from tests.support.api import path_of
from tests.support.browser import shows_pictures, visitor
from tests.support.processes import eventually

MARKUP = "<img src=x onerror=alert(1)>.txt"
DROP = """(name) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File(["Some words"], name));
  dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


async def test_upload_revalidate_and_lose_access(serve, library):
    api = await serve(link_lifetime=86400)

    async def not_modified():
        metrics = (await api("GET", "/metrics")).body.decode().splitlines()
        return sum(float(it.split()[-1]) for it in metrics if "_total" in it and '"304"' in it)

    async with visitor() as page:
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        await page.goto(f"{api.url}/#token={library.token(manage=True)}")
        await expect(page.locator("#empty")).to_be_visible()
        await page.set_input_files("#files", SAMPLES / "report.pdf")
        await page.evaluate(DROP, MARKUP)
        await shows_pictures(page, 2)
        await expect(page.locator(".name")).to_have_text([MARKUP, "report.pdf"])
        await expect(page.locator(".badge")).to_have_text(["", "3 pages"])
        assert "token" not in page.url and await not_modified() == 0

        await page.reload()
        await shows_pictures(page, 2)

        async def both_were_revalidated():
            return await not_modified() == 2

        await eventually(both_were_revalidated)
        assert complaints == []

        address = await page.locator("#grid img").first.evaluate("(image) => image.src")
        for row in library.sql("TABLE thumbnailer.status"):
            await api("DELETE", path_of(row["id"], "/grants/owner"))
        await page.reload()
        await expect(page.locator("#empty")).to_be_visible()
        await shows_pictures(page, 0)
        assert (await page.goto(address)).status == 404  # though it is in the browser's cache


async def test_sign_in_filter_page_retry_and_delete(serve, library):
    api = await serve()
    library.submit("bad", b"%PDF-", name="bad.pdf")
    await library.settled("bad")
    library.sql(
        "SELECT thumbnailer.register(n::text, 'owner', 'n', 'x') FROM generate_series(1, 50) n"
    )
    async with visitor() as page:
        page.on("dialog", lambda dialog: dialog.accept())
        await page.goto(api.url)
        for token, shown in ("wrong", "#notice"), (library.token(manage=True), "#tools"):
            await page.fill("#token", token)
            await page.press("#token", "Enter")
            await expect(page.locator(shown)).to_be_visible()
        for button, count in ("Older", 3), ("Newer", 48), ("Failed", 1):
            await page.get_by_text(button, exact=True).click()
            await expect(page.locator(".card")).to_have_count(count)
        await expect(page.locator(".note")).to_contain_text("damaged")

        library.sql("UPDATE thumbnailer.original_pieces SET content = 'Mended'")
        await page.get_by_text("Retry").click()
        await expect(page.locator(".card")).to_have_attribute("data-state", "ready", timeout=30000)
        await page.get_by_text("Delete").click()
        await expect(page.locator(".card")).to_have_count(0)
    assert library.status("bad") is None
