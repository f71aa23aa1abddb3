"""A page's text over HTTP. What the text holds is tested in tests/render."""

import json

from fixtures import SAMPLES
from tests.support.api import path_of
from tests.support.processes import eventually

REPORT = (SAMPLES / "report.pdf").read_bytes()
TEXT = path_of("a", "/pages/1?format=text&wait=30")


async def test_it_is_off_by_default(serve, library):
    api = await serve(page_cache_bytes="64MiB")
    library.submit("a", REPORT)
    refusal = await api("GET", TEXT)
    assert (refusal.status, refusal.data["code"]) == (404, "text_off")
    posted = await api("POST", "/v1/render?format=text&page=1", data=REPORT)
    assert posted.data["lines"][0]["text"] == "Annual trail report"


async def test_it_has_the_cache_and_the_access_of_the_image(serve, library):
    api = await serve(page_cache_bytes="64MiB", page_text=True)
    library.submit("a", REPORT)
    text, image = await api("GET", TEXT), await api("GET", path_of("a", "/pages/1?wait=30"))
    assert text.data["lines"][0]["text"] == "Annual trail report"
    assert text.headers["Thumbnailer-Edition"] == image.headers["Thumbnailer-Edition"]
    known = {"If-None-Match": text.headers["ETag"]}
    assert (await api("GET", f"{TEXT}&size=256", headers=known)).status == 304
    assert (await api("GET", TEXT, library.token("stranger"), known)).status == 404
    read_ahead = "SELECT count(*) = 3 FROM thumbnailer.pages WHERE image_format = 'text'"
    await eventually(lambda: library.value(read_ahead))

    library.submit("a", b"Other words")
    assert [line["text"] for line in (await api("GET", TEXT)).data["lines"]] == ["Other words"]


def test_command_writes_it(blank, tmp_path):
    run = blank.run("render", SAMPLES / "report.pdf", "-o", tmp_path / "page.json")
    assert run.returncode == 0, run.stderr
    text = json.loads((tmp_path / "page.json").read_text())
    assert text["lines"][0]["text"] == "Annual trail report"
