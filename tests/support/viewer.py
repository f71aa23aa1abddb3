"""The elements, on a page of another origin that has a strict content policy."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer
from playwright.async_api import expect

from .gallery import faults_of
from .pictures import colour_at, is_near
from .processes import eventually

ADD = """([tag, all]) => all.forEach((properties) =>
    document.body.append(Object.assign(document.createElement(tag), properties)))"""
LISTEN = """window.events = [];
    for (const name of ["load", "error", "page", "unauthorized"])
      addEventListener(`thumbnailer-${name}`, ({ detail }) => events.push({ name, ...detail }));"""


async def shows(viewer, place, colour):
    """`place` is like "2 of 14". That page is on the screen, in this colour."""
    await expect(viewer.locator(".place")).to_have_text(place)
    picture = viewer.get_by_role("img", name=f"Page {place.split()[0]}", exact=True)
    await expect(picture).to_be_in_viewport()

    async def has_its_colour():
        box, area = await picture.bounding_box(), await viewer.locator(".pages").bounding_box()
        spot = {axis: max(box[axis], area[axis]) + 8 for axis in "xy"} | {"width": 4, "height": 4}
        return is_near(colour_at(await viewer.page.screenshot(clip=spot)), colour, 6)

    await eventually(has_its_colour)


class Host:
    """An application's site. Set `api` before you open its page."""

    def __init__(self):
        self.api = None
        self.script = ""
        application = web.Application()
        application.router.add_get("/", self._page)
        application.router.add_get("/own.js", self._script)
        self.server = LoopbackServer(application)

    async def _page(self, _):
        policy = (
            f"default-src 'none'; script-src 'self' {self.api}; connect-src {self.api}; "
            f"img-src {self.api}; require-trusted-types-for 'script'"
        )
        text = f'<!doctype html><meta name="viewport" content="width=device-width"><body>\
            <script type="module" src="{self.api}/elements.js"></script>\
            <script type="module" src="/own.js"></script>'
        headers = {"Content-Security-Policy": policy}
        return web.Response(text=text, content_type="text/html", headers=headers)

    async def _script(self, _):
        return web.Response(text=self.script, content_type="text/javascript")

    @asynccontextmanager
    async def visited(self, browser, **options):
        page = await browser.new_page(**options)
        faults, page.asked = faults_of(page), []
        page.on("request", lambda request: page.asked.append(request.url))
        await page.add_init_script(f"{LISTEN} window.API = {json.dumps(self.api)};")
        await page.goto(str(self.server.make_url("/")))
        try:
            yield page
        finally:
            await page.unroute_all(behavior="ignoreErrors")
            await page.close()
        assert faults == []

    async def add(self, page, tag, *properties):
        await page.evaluate(ADD, [tag, [{"api": self.api} | each for each in properties]])
        return page.locator(f"body > {tag}")


async def events_of(page, name):
    return [event for event in await page.evaluate("events") if event.pop("name") == name]


async def set_on(element, **properties):
    await element.evaluate("(element, more) => void Object.assign(element, more)", properties)
