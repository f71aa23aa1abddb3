"""Adding files in the gallery: none is lost, miscounted, or given to another subject."""

import asyncio
import re
import time

from playwright.async_api import expect
from yarl import URL

from fixtures import SAMPLES
from tests.support.gallery import Gate, file_of, notes
from tests.support.installation import signed
from tests.support.processes import eventually

# As on a slow disk, a folder's list never comes.
HOLD_FOLDERS = """void (DataTransferItem.prototype.webkitGetAsEntry = () =>
    ({ isDirectory: true, createReader: () => ({ readEntries() {} }) }))"""
DAMAGED = file_of("damaged.pdf", b"%PDF-")
PICTURE = (SAMPLES / "hills.png").read_bytes()  # quicker to draw than text


def stored(site, owner="owner"):
    rows = site.sql("SELECT name FROM thumbnailer.documents WHERE owner = %s", owner)
    return sorted(row["name"] for row in rows)


def names_of(files):
    return sorted(file["name"] for file in files)


async def keeps_unsent(gallery, site, files, reason):
    missing = sorted(set(names_of(files)) - set(stored(site)))
    await expect(gallery.summary).to_have_text(f"0 of {len(files)} done, {len(missing)} not sent")
    await expect(gallery.unsent.locator(".note")).to_contain_text([reason] * len(missing))
    assert sorted(await gallery.unsent.locator(".name").all_text_contents()) == missing
    await expect(gallery.unsent.get_by_text("Retry").locator("visible=true")).to_have_count(
        len(missing)
    )


async def sends_each_once(gallery, site, files):
    await expect(gallery.remaining).to_have_text(f"{len(files)} to render")
    await expect(gallery.summary).to_have_text(
        re.compile(rf"^0 of {len(files)} done(, \d+\salready\sthere)?$")
    )
    assert stored(site) == names_of(files)


async def test_server_restarts(gallery, site):
    server = await site.start("serve", "--no-worker")
    await gallery.open(server.url)
    gate = await gallery.add_and_hold(files := notes(100), after=12)
    await server.stop()
    gate.open()
    await keeps_unsent(gallery, site, files, "cannot be reached")
    await expect(gallery.page.locator("#outage")).to_be_in_viewport()

    await site.start("serve", "--no-worker", port=URL(server.url).port)
    await sends_each_once(gallery, site, files)
    await expect(gallery.page.locator("#outage")).to_be_hidden()


async def test_browser_goes_offline(gallery, site):
    gate = await gallery.add_and_hold(files := notes(20), after=4)
    await gallery.page.context.set_offline(True)
    gate.open()
    await expect(gallery.remaining).not_to_contain_text("to send")
    await keeps_unsent(gallery, site, files, "cannot be reached")
    assert len(stored(site)) < 10

    await gallery.page.context.set_offline(False)
    await sends_each_once(gallery, site, files)


async def test_token_expires(gallery, site):
    gate = await gallery.add_and_hold(files := notes(20), after=4)
    gate.token = signed(exp=time.time() - 3600)
    gate.open()
    await expect(gallery.form).to_contain_text("expired")
    await keeps_unsent(gallery, site, files, "Sign in again")
    await gallery.press("Retry all")
    await expect(gallery.page.locator("#token")).to_be_focused()

    gate.token = None
    await gallery.paste(signed())
    await sends_each_once(gallery, site, files)


async def test_lost_answers_stop_at_three_tries_and_make_no_copies(gallery, site):
    tries = []

    async def lose_answer(route):
        tries.append((await route.fetch()).status)
        await route.abort()

    await gallery.on_upload(lose_answer)
    await gallery.add(files := [*notes(2), file_of("empty.txt", b"")])
    await eventually(lambda: len(tries) >= 9)
    await expect(gallery.summary).to_have_text("0 of 3 done, 3 not sent")
    await gallery.page.unroute_all(behavior="wait")
    await gallery.choose("Failed")  # a refresh, which would start a fourth try
    await expect(gallery.page.locator("#no-match")).to_be_visible()
    assert await gallery.unsent.count() == 3 and tries == [202] * 3 + [200] * 6

    await gallery.press("Retry empty.txt")
    await expect(gallery.summary).to_have_text("0 of 3 done, 2 not sent, 1 already there")
    await gallery.press("Retry all")
    await sends_each_once(gallery, site, files)


async def test_proxy_refuses_one_file(gallery, site):
    async def refuse(route):
        await (
            route.fulfill(status=403, body="<h1>No</h1>")
            if "note-001" in route.request.url
            else route.continue_()
        )

    await gallery.on_upload(refuse)
    await gallery.add(files := notes(5))
    await expect(gallery.remaining).to_have_text("4 to render")
    await keeps_unsent(gallery, site, files, "status 403")
    await gallery.is_signed_in_as("owner")


async def test_leaving_warns_only_while_files_are_unsent(gallery, site):
    page, warnings = gallery.page, []

    async def stay(dialog):
        warnings.append(dialog.type)
        await dialog.dismiss()

    page.on("dialog", stay)
    await gallery.choose("Queued")  # a browser warns only someone who has used the page
    gate = await gallery.add_and_hold(files := notes(8), after=2)
    await page.evaluate("location.reload()")
    assert await eventually(lambda: warnings) == ["beforeunload"]
    await gallery.press("Signed in as owner")
    await gallery.press("Sign out")
    await expect(page.locator("#confirm")).to_contain_text("Leave 6 files unsent?")
    await gallery.answer("Cancel")

    gate.open()
    await sends_each_once(gallery, site, files)
    await page.reload()
    await expect(gallery.cards).to_have_count(8)
    assert len(warnings) == 1


async def test_stopping_sends_no_more(gallery, site):
    gate = await gallery.add_and_hold(notes(10), after=2)
    await gallery.press("Stop and close")
    await gallery.answer("Leave unsent")
    await expect(gallery.summary).to_be_hidden()
    gate.open()
    await gallery.add(file_of("later.txt"))
    await expect(gallery.remaining).to_have_text("1 to render")
    assert len(stored(site)) == 3 and "later.txt" in stored(site)


async def test_batch_stays_with_its_subject(gallery, site):
    page = gallery.page
    await gallery.choose("Queued")
    gate = await gallery.add_and_hold(files := notes(20), after=4)
    await page.goto(f"{site.address}/#token={signed(sub='other')}")
    await gallery.is_signed_in_as("other")
    gate.open()  # for the three that were on their way
    await expect(page.locator("#held")).to_contain_text("13 unsent files until owner signs in")
    await gallery.add(file_of("theirs.txt"))
    await expect(gallery.names).to_have_text(["theirs.txt"])
    await expect(gallery.summary).to_have_text("0 of 1 done")
    assert stored(site, "other") == ["theirs.txt"] and "note-0" not in await page.content()

    await page.goto(f"{site.address}/#token={signed()}")
    await sends_each_once(gallery, site, files)
    assert stored(site, "other") == ["theirs.txt"]


async def test_filters_stay_true_in_mid_upload(gallery, site):
    files = [DAMAGED, *notes(4), DAMAGED | {"name": "late.pdf"}, file_of("last.txt")]
    gate = await gallery.add_and_hold(files, after=3)
    await gallery.choose("Failed")
    await expect(gallery.page.locator("#no-match")).to_contain_text("Nothing has failed")
    await gallery.choose("Queued")
    await expect(gallery.cards).to_have_count(3)
    await site.start("worker")
    await expect(gallery.page.locator("#no-match")).to_contain_text("Nothing is queued")
    await gallery.choose("Failed")
    await expect(gallery.names).to_have_text(["damaged.pdf"])

    gate.open()
    await expect(gallery.summary).to_have_text("5 of 7 done, 2 failed")
    await expect(gallery.names).to_have_text(["late.pdf", "damaged.pdf"])
    await gallery.press("Show late.pdf")
    await expect(gallery.detail).to_contain_text("damaged")


async def test_big_batch_is_counted_with_its_work_in_view(gallery, site):
    page = gallery.page
    worker = await site.start("worker")
    pictures = [file_of(f"{number}.png", PICTURE) for number in range(129)]
    gate = await gallery.add_and_hold([DAMAGED, *pictures], after=58)
    await expect(gallery.summary).to_have_text("57 of 130 done, 1 failed")
    await worker.stop()
    gate.open()
    await expect(gallery.remaining).to_have_text("72 to render")
    await expect(page.locator("#queue")).to_contain_text("72 files are queued")
    await expect(page.locator(".card[data-state=ready]")).to_have_count(48)  # of the oldest 58
    await expect(gallery.summary).to_be_in_viewport()

    await gallery.press("Older")
    await expect(gallery.cards).to_have_count(10)
    await gallery.press("Show them")
    await expect(page.locator(".card[data-state=queued]")).to_have_count(48)


async def test_too_large_file_is_reported_in_view(gallery, site, tmp_path):
    page = gallery.page
    await gallery.add(files := notes(30))
    await sends_each_once(gallery, site, files)
    await gallery.choose("Queued")
    await expect(gallery.cards).to_have_count(30)
    await gallery.cards.nth(20).scroll_into_view_if_needed()

    (film := tmp_path / "film.mov").write_bytes(bytes(20 * 2**20))
    await gallery.add(film)
    await expect(gallery.unsent).to_contain_text("over the limit of 1 MiB")
    await expect(gallery.unsent).to_be_in_viewport(ratio=0.9)
    assert await page.evaluate("scrollY") > 500

    film.unlink()
    await gallery.press("Retry film.mov")
    await expect(gallery.unsent).to_contain_text("moved or changed")
    await gallery.press("Remove film.mov")
    await expect(gallery.summary).to_have_text("0 of 30 done")


async def test_dropped_folder_adds_its_files(gallery, site, tmp_path):
    # A browser lists a folder a hundred entries at a time.
    names = ["loose.txt", "trip/day/0.txt", *(f"trip/{number}.txt" for number in range(101))]
    (tmp_path / "trip/day").mkdir(parents=True), (tmp_path / "bare").mkdir()
    for name in [*names, "trip/.DS_Store", "trip/day/Thumbs.db"]:
        (tmp_path / name).write_text("Some words")
    await gallery.drop(tmp_path / "bare")
    await expect(gallery.page.locator("#notice")).to_contain_text("no files")
    await gallery.drop(tmp_path / "trip", tmp_path / "loose.txt")
    await sends_each_once(gallery, site, list(map(file_of, names)))


async def test_after_a_reload_adding_again_makes_no_copies(gallery, site):
    page = gallery.page
    page.on("dialog", lambda dialog: dialog.accept())
    await gallery.add_and_hold(files := notes(24), after=11)
    await page.reload()
    await page.unroute_all(behavior="ignoreErrors")
    await expect(page.locator("#notice")).to_contain_text("13 of your files may not have been sent")
    await gallery.is_signed_in_as("owner")

    await gallery.add(files)
    await sends_each_once(gallery, site, files)
    await expect(gallery.summary).to_contain_text("11 already there")
    await expect(page.locator("#notice")).to_be_hidden()


async def test_two_tabs_on_plain_http_make_one_document(new_gallery, site):
    tabs = [await new_gallery(), await new_gallery()]
    for tab in tabs:
        await tab.page.add_init_script("delete Crypto.prototype.subtle")
        await tab.open()
    await asyncio.gather(*(tab.add(notes(12)) for tab in tabs))
    for tab in tabs:
        await sends_each_once(tab, site, notes(12))
    assert sum([await tab.page.get_by_text("It was already there").count() for tab in tabs]) == 12


async def test_adding_never_overwrites(gallery, site):
    site.submit("mine", b"v1", name="a.txt")
    site.submit("theirs", b"v2", owner="other", name="a.txt")
    site.sql("SELECT thumbnailer.grant_view('theirs', 'owner')")
    await gallery.add([file_of("a.txt", content) for content in (b"v1", b"v2", b"v3")])
    await expect(gallery.summary).to_have_text("0 of 3 done, 1 already there")
    await expect(gallery.cards).to_have_count(4)
    rows = site.sql("SELECT id FROM thumbnailer.documents WHERE owner = 'owner'")
    assert sorted(site.original(row["id"]) for row in rows) == [b"v1", b"v2", b"v3"]
    assert (site.original("mine"), site.original("theirs")) == (b"v1", b"v2")


async def test_only_the_last_addition_is_selected_and_deleted(gallery, site):
    page, files = gallery.page, notes(51)
    await gallery.add(files[:21])
    await expect(gallery.remaining).to_have_text("21 to render")
    await gallery.add(files[19:])
    await gallery.press("Select the 30 files just added")
    await gallery.press("Delete the selected")
    await expect(page.locator("#confirm h2")).to_have_text("Delete 30 documents?")
    assert sorted(await page.locator("#confirm li").all_text_contents()) == names_of(files[21:])

    # Files that are added again in mid-deletion must outlive it.
    gate = Gate(5)
    await page.route(lambda url: "/v1/documents/" in url, gate.carry)
    await gallery.answer("Delete")
    await expect(page.locator("#deletion")).to_contain_text("Deleted 5 of 30")
    await gallery.add(files[41:])
    gate.open()
    await expect(gallery.remaining).to_have_text("33 to render")
    assert stored(site) == names_of(files[:21] + files[41:])


async def test_ticked_cards_are_deleted_but_not_by_a_double_click(gallery, site):
    page = gallery.page
    await gallery.add(notes(3))
    for number in 0, 2:
        await page.get_by_label(f"Select note-00{number}.txt").check()
    await gallery.press("Delete the selected")
    await page.locator("#confirm .danger").dispatch_event("click", {"detail": 2})
    await gallery.answer("Cancel")
    await expect(page.locator("#selection")).to_contain_text("2 selected")
    assert len(stored(site)) == 3
    await gallery.press("Delete the selected")
    await gallery.answer("Delete")
    await expect(gallery.names).to_have_text(["note-001.txt"])
    await expect(page.locator("#selection")).to_be_hidden()


async def test_new_version_asks_first_and_the_last_one_stays(gallery, site):
    page = gallery.page
    site.submit("a", b"v1", name="a.txt")
    await gallery.press("a.txt")
    gate = Gate(0)
    await gallery.on_upload(gate.carry)
    for name, choice in ("no.txt", "Cancel"), ("v2.txt", "Replace"), ("v3.txt", "Replace"):
        async with page.expect_file_chooser() as chooser:
            await gallery.press("New version…")
        await (await chooser.value).set_files(file_of(name, name.encode()))
        await expect(page.locator("#confirm h2")).to_have_text(f"Replace a.txt with {name}?")
        await gallery.answer(choice)
    assert site.original("a") == b"v1"
    gate.open()
    await expect(gallery.remaining).to_have_text("2 to render")
    assert (site.original("a"), stored(site)) == (b"v3.txt", ["a.txt"])

    await page.keyboard.press("Escape")
    await gallery.add([file_of("a.txt", b"v1"), file_of("a.txt", b"v3.txt")])
    await expect(gallery.summary).to_have_text("0 of 4 done, 1 already there")
    await expect(gallery.cards).to_have_count(2)


async def test_folder_that_is_being_read_shows_and_warns(gallery, site, tmp_path):
    page, warnings = gallery.page, []
    page.on("dialog", lambda dialog: warnings.append(dialog.type) or dialog.accept())
    (tmp_path / "a.txt").write_text("Some words")
    await gallery.choose("Queued")  # a browser warns only someone who has used the page
    await page.evaluate(HOLD_FOLDERS)
    await gallery.drop(tmp_path)
    await expect(gallery.remaining).to_have_text("Reading the folder…")
    await page.reload()
    assert warnings == ["beforeunload"]
    await expect(page.locator("#notice")).to_contain_text("Part of a folder")
