"""Getting into the gallery, and out again."""

import re
import shlex
import time

import pytest
from playwright.async_api import expect

from tests.support.browser import chromium
from tests.support.gallery import Gallery, file_of
from tests.support.installation import Service, signed
from tests.support.processes import eventually, thumbnailer

NOTE_RETURN_FROM_CACHE = """addEventListener("pageshow", ({ persisted }) => {
    localStorage.wasCached = persisted })"""


async def sign_out(gallery, subject):
    await gallery.press(f"Signed in as {subject}")
    await gallery.press("Sign out")
    await expect(gallery.page.locator("#token")).to_be_focused()


async def test_advice_leads_to_the_documents_of_the_printed_link(gallery, tmp_path_factory):
    settings = {"data_dir": tmp_path_factory.mktemp("data"), "port": 0}
    server = Service(["serve", "--no-worker"], settings)
    try:
        await server.started()
        link = await eventually(lambda: re.search(r"Gallery: (\S+)\n", server.output))
        await gallery.page.goto(server.url)
        await gallery.paste(link[1])
        await gallery.is_signed_in_as("local")
        await gallery.add(file_of("mine.txt"))
        await expect(gallery.names).to_have_text(["mine.txt"])

        await sign_out(gallery, "local")
        from_checkout, _, installed = await gallery.form.locator("dd").all_inner_texts()
        program, *arguments = shlex.split(from_checkout)
        assert program == "./run" and shlex.split(installed) == ["thumbnailer", *arguments]
        await gallery.paste(thumbnailer(*arguments, **settings).stdout)
        await expect(gallery.names).to_have_text(["mine.txt"])
    finally:
        await server.stop()


async def test_whatever_is_pasted_works_or_gets_the_form_again(gallery, site):
    await sign_out(gallery, "owner")
    for text, complaint in [
        ("“wrong”", "no token"),
        (signed(scope=None), "--manage"),
        ("eyJa.b.c", "no token"),
        (signed(key="another key, just as long: 0123456789"), "invalid"),
        (f"{site.address}/#token=", "no token"),
        (signed(exp=time.time() - 3600), "expired"),
    ]:
        await gallery.paste(text)
        await expect(gallery.form.get_by_role("alert")).to_contain_text(complaint)

    token = signed(sub="Zoë <b>")
    for text in f"“{token}”", f"Bearer {token}", f"{token[:50]}\n{token[50:]}":
        await gallery.paste(text)
        await sign_out(gallery, "Zoë <b>")

    # The advice for a server with a database of its own.
    command = await gallery.form.get_by_text("docker compose exec").inner_text()
    await gallery.paste(site.run(*command.partition(" thumbnailer ")[2].split()).stdout)
    await gallery.is_signed_in_as("admin")


@pytest.mark.parametrize("claims", [{"scope": None}, {"exp": 1}])
async def test_refused_user_is_told_the_command_for_their_own_library(gallery, site, claims):
    subject = "it's $(me)"
    await sign_out(gallery, "owner")
    await gallery.paste(signed(sub=subject, **claims))
    await expect(gallery.form.get_by_role("alert")).to_be_visible()
    command = await gallery.form.locator("dd").last.inner_text()
    await gallery.paste(site.run(*shlex.split(command)[1:]).stdout)
    await gallery.is_signed_in_as(subject)


async def test_expired_link_leaves_a_good_session_alone(gallery, site):
    for before in site.address, "about:blank":
        await gallery.page.goto(before)
        await gallery.page.goto(f"{site.address}/#token={signed(exp=1)}")
        await expect(gallery.page.locator("#notice")).to_contain_text("expired")
        await gallery.is_signed_in_as("owner")


@pytest.mark.parametrize("next_subject", [None, "other"])
async def test_back_does_not_bring_a_session_back(site, next_subject):
    """Playwright turns the back/forward cache off unless it is told not to."""
    site.submit("a", name="secret plan.txt")
    async with chromium(
        args=["--enable-bfcache"], ignore_default_args=["--disable-back-forward-cache"]
    ) as browser:
        gallery = Gallery(page := await browser.new_page(), site.address)
        await gallery.open()
        await page.fill("#search", "secret")
        await expect(page).to_have_url(re.compile("search=secret"))
        await page.evaluate(NOTE_RETURN_FROM_CACHE)
        await page.goto(f"{site.address}/healthz".replace("127.0.0.1", "localhost"))
        await page.goto(site.address)
        await sign_out(gallery, "owner")
        if next_subject:
            await gallery.paste(signed(sub=next_subject))
            await gallery.is_signed_in_as(next_subject)

        # Playwright does not follow a page that comes out of the cache, until it has loaded anew.
        async with page.expect_event("load"):
            await page.evaluate("history.go(-2)")
        await expect(gallery.form).to_be_visible()
        assert await page.evaluate("localStorage.wasCached") == "true"
        assert "secret" not in await page.content() + page.url + await page.input_value("#search")


async def test_signing_out_leaves_nothing_behind(gallery, site):
    page = gallery.page
    assert page.url == f"{site.address}/"
    await page.reload()
    await gallery.is_signed_in_as("owner")
    await gallery.add(file_of("secret plan.txt"))
    await page.fill("#search", "secret")
    await expect(page).to_have_url(re.compile("search=secret"))
    await gallery.press("secret plan.txt")
    await gallery.press("Delete secret plan.txt", gallery.detail)
    await gallery.answer("Cancel")
    await gallery.press("Close", gallery.detail)

    await sign_out(gallery, "owner")
    assert "secret" not in await page.content() + page.url
    await page.reload()
    await expect(gallery.form).to_be_visible()
    assert "eyJ" not in await page.evaluate("JSON.stringify([sessionStorage, localStorage])")
