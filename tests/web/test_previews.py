"""Larger pictures, which live and die with their thumbnail."""

import json

from tests.support.api import path_of
from tests.support.pictures import BLUE, RED, colour_at, is_near, opened, swatch

STORED = "SELECT count(*) FROM thumbnailer.previews"


def sides(document):
    return [max(each["width"], each["height"]) for each in document["thumbnail"]["sizes"]]


async def test_size_gives_the_smallest_that_is_large_enough(serve, library):
    api = await serve(preview_sizes="1024, 512")
    library.submit("a", swatch(RED, (2000, 1000))), library.submit("small", swatch(RED))
    await library.settled("a"), await library.settled("small")
    tags = {}
    for asked, side in {
        "": 256,
        1: 256,
        256: 256,
        257: 512,
        512: 512,
        513: 1024,
        99999: 1024,
    }.items():
        path = path_of("a", f"/thumbnail?size={asked}")
        picture = await api("GET", path)
        assert opened(picture.body).size == (side, side // 2)
        assert picture.body == library.value("SELECT thumbnailer.thumbnail('a', %s)", asked or None)
        assert picture.headers["ETag"] == tags.setdefault(side, picture.headers["ETag"])
        for other, tag in tags.items():
            again = await api("GET", path, headers={"If-None-Match": tag})
            assert again.status == (304 if other == side else 200)

    document = (await api("GET", path_of("a"))).data
    assert sides(document) == [256, 512, 1024]
    assert document["thumbnail"]["sizes"][0].items() <= document["thumbnail"].items()
    for each in document["thumbnail"]["sizes"]:
        picture = await api("GET", each["url"], None)
        assert opened(picture.body).size == (each["width"], each["height"])
    assert sides((await api("GET", path_of("small"))).data) == [64]
    largest = await api("GET", path_of("small", "/thumbnail?size=1024"))
    assert largest.body == library.thumbnail("small")


async def test_all_sizes_are_published_and_withdrawn_together(serve, library, tmp_path):
    api = await serve(preview_sizes="512", source_store=tmp_path)
    large = path_of("a", "/thumbnail?size=512")
    (tmp_path / "other").touch(), (tmp_path / "k").write_bytes(swatch(RED, (600, 600)))
    library.submit_key("a", "k")
    assert is_near(colour_at((await api("GET", f"{large}&wait=60")).body), RED)

    decoder = await api.service.freeze_renders()
    (tmp_path / "k").write_bytes(swatch(BLUE, (600, 600)))
    library.submit_key("a", "k")
    assert ((await api("GET", large)).status, library.value(STORED)) == (202, 0)
    with library.connect() as blocker:
        blocker.execute("LOCK thumbnailer.previews IN SHARE MODE")
        decoder.resume()
        await library.has_a_waiter()
        assert library.thumbnail("a") is None
    assert is_near(colour_at((await api("GET", f"{large}&wait=60")).body), BLUE)

    (tmp_path / "k").unlink()
    await api("POST", path_of("a", "/retry"))
    await library.reaches("a", "failed")
    assert ((await api("GET", large)).status, library.value(STORED)) == (422, 0)

    library.submit("a", swatch(RED, (600, 600)))
    await library.reaches("a", "ready")
    assert library.value(STORED) == 1
    await api("DELETE", path_of("a"))
    assert ((await api("GET", large)).status, library.value(STORED)) == (404, 0)


async def test_added_size_is_filled_in_once(library):
    async def draw(sizes):
        worker = await library.start("worker", preview_sizes=sizes)
        for id in "large", "small", "broken":
            await library.settled(id)
        await worker.stop()
        return library.value("SELECT array_agg(size ORDER BY size) FROM thumbnailer.previews")

    library.submit("large", swatch(RED, (1500, 1500))), library.submit("small", swatch(RED))
    library.submit("broken", b"GIF89a")
    assert await draw("400,512") == [400, 512]
    assert json.loads(library.run("status", "--json", preview_sizes="512").stdout)["outdated"] == 0
    assert library.run("retry", "--outdated", preview_sizes="512,1024").stdout == "2 queued.\n"
    assert opened(library.value("SELECT thumbnailer.thumbnail('large', 1024)")).width == 512
    assert await draw("512,1024") == [512, 1024]
    assert library.run("retry", "--outdated", preview_sizes="512,1024").stdout == "0 queued.\n"


async def test_waiting_document_gives_a_tile_that_is_never_kept(serve, library):
    api = await serve("--no-worker")
    library.submit("a", name="a.pdf")
    link = (await api("GET", path_of("a"))).data["link"] + "&fallback=icon"
    for query in "", "&size=512", "&wait=1":
        tile = await api("GET", link + query, None, {"If-None-Match": "*"})
        assert (tile.status, tile.content_type, opened(tile.body).height) == (
            200,
            "image/webp",
            256,
        )
        assert tile.headers["Cache-Control"] == "no-store" and "ETag" not in tile.headers
