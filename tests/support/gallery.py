"""The gallery, as a person uses it."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, expect

from .installation import signed
from .processes import eventually

# Only keeps a failure from hanging.
expect.set_options(timeout=45_000)

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}


def file_of(name, content=b"Some words"):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def notes(count):
    return [file_of(f"note-{number:03}.txt") for number in range(count)]


def faults_of(page):
    """A list that collects uncaught errors, and breaches of the content security policy."""

    def note_breach(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            faults.append(message.text)

    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", note_breach)
    return faults


class Gallery:
    def __init__(self, page, address):
        self.page = page
        self.address = address
        self.cards = page.locator(".card")
        self.names = page.locator(".card .name")
        self.summary = page.locator("#uploads .summary")
        self.remaining = page.locator("#uploads .remaining")
        self.unsent = page.locator("#uploads [data-status=unsent]")
        self.detail = page.locator("#detail")
        self.form = page.locator("#sign-in")
        self.faults = faults_of(page)

    async def open(self, address=None):
        """Afresh, so that it shows what is there now."""
        await self.page.goto("about:blank")
        await self.page.goto(f"{address or self.address}/#token={signed()}")
        await expect(self.page.locator("#library[aria-busy=false]")).to_be_visible()

    async def paste(self, text):
        await self.page.fill("#token", text)
        await self.page.press("#token", "Enter")

    async def is_signed_in_as(self, subject):
        await expect(self.button(f"Signed in as {subject}")).to_be_visible()

    async def add(self, files):
        await self.page.set_input_files("#files", files)

    async def drop(self, *paths):
        """As from a file manager: a script cannot make up a folder to drop."""
        devtools = await self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for type in "dragEnter", "dragOver", "drop":
            event = {"type": type, "x": 300, "y": 300, "data": data}
            await devtools.send("Input.dispatchDragEvent", event)

    async def choose(self, filter):
        await self.page.locator("#filter").get_by_text(filter).click()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    async def press(self, name, within=None):
        """With the keyboard."""
        await self.button(name, within).press("Enter")

    async def answer(self, choice):
        await self.press(choice, self.page.locator("#confirm"))

    async def on_upload(self, handler):
        """Give each upload's route to `handler`."""
        await self.page.route(lambda url: "/v1/documents" in url and "?name=" in url, handler)

    async def add_and_hold(self, files, *, after):
        """Let `after` of the files reach the server, and hold the rest until the gate opens."""
        gate = Gate(after)
        await self.on_upload(gate.carry)
        await self.add(files)
        await eventually(lambda: gate.arrived > after)
        await expect(self.remaining).to_contain_text(f"{len(files) - after} to send")
        return gate


class Gate:
    def __init__(self, free):
        self.arrived = 0
        self.token = None
        """Sent in place of the page's own."""
        self._free = free
        self._opened = asyncio.Event()

    def open(self):
        self._opened.set()

    async def carry(self, route):
        self.arrived += 1
        if self.arrived > self._free:
            await self._opened.wait()
        swapped = {"authorization": f"Bearer {self.token}"} if self.token else {}
        with suppress(Error):  # the page has given it up
            await route.continue_(headers=route.request.headers | swapped)
