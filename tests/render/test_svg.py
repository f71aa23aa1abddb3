import base64
import gzip

import pytest

from tests.support.listener import unvisited_address
from tests.support.pictures import MAGENTA, RED, colour_at, is_near, refusal, share_of, swatch

WEBP = base64.b64encode(swatch(RED, format="WEBP")).decode()
XHTML = 'xmlns="http://www.w3.org/1999/xhtml"'


def svg(body, attributes='width="300" height="300"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}</svg>'.encode()


def box(fill):
    return f'<rect width="300" height="300" style="fill: {fill}"/>'


@pytest.mark.parametrize(
    "body",
    [
        f"<style>:root {{ --ink: rgb{RED} }}</style>{box('var(--ink)')}",
        box("oklch(57% 0.22 27)"),
        box(f"light-dark(rgb{RED}, black)"),
        f'<image href="data:image/webp;base64,{WEBP}" width="300" height="300"/>',
        f'<foreignObject width="300" height="300"><div {XHTML} '
        f'style="height: 300px; background: rgb{RED}"/></foreignObject>',
    ],
    ids=["variable", "oklch", "light-dark", "webp", "html label"],
)
async def test_what_browsers_draw(renderer, body):
    assert is_near(colour_at(await renderer.render(svg(body))), RED)


async def test_small_icon_is_drawn_at_full_size(renderer):
    assert (await renderer.render(svg(box("red"), 'width="16" height="16"'))).width == 256


async def test_runs_no_script_and_fetches_nothing(renderer):
    with unvisited_address() as address:
        script = "<script>document.querySelector('rect').style.fill = 'magenta'</script>"
        links = (
            f'<image href="{address}/a" width="9" height="9"/><style>@import "{address}";</style>'
        )
        thumbnail = await renderer.render(
            svg(box(f"rgb{RED}") + script + links, 'viewBox="0 0 300 500"')
        )
    assert share_of(thumbnail, RED) > 0.5 and not share_of(thumbnail, MAGENTA)


@pytest.mark.parametrize(
    "wrap",
    [bytes, gzip.compress, lambda markup: b"\n<!--" + b"licence " * 5000 + b"-->" + markup],
    ids=["plain", "gzip", "long comment"],
)
async def test_svg(renderer, wrap):
    thumbnail = await renderer.render(
        wrap(svg(f'<rect width="300" height="150" fill="rgb{RED}"/>'))
    )
    assert (thumbnail.format, thumbnail.width) == ("svg", 256)
    assert is_near(colour_at(thumbnail, y=0.2), RED) and colour_at(thumbnail, y=0.8)[3] == 0


async def test_svg_with_no_size_of_its_own_fills_the_thumbnail(renderer):
    thumbnail = await renderer.render(svg('<circle r="1"/>', 'viewBox="0 0 2 1"'))
    assert (thumbnail.width, thumbnail.height) == (256, 128)


async def test_svg_reads_no_file(renderer, tmp_path):
    (tmp_path / "secret.png").write_bytes(swatch(RED))
    links = ["secret.png", tmp_path / "secret.png", (tmp_path / "secret.png").as_uri()]
    images = "".join(f'<image href="{link}" width="300" height="300"/>' for link in links)
    (tmp_path / "a.svg").write_bytes(svg(f'<rect width="300" height="150" fill="blue"/>{images}'))
    assert share_of(await renderer.render(tmp_path / "a.svg"), RED) == 0
    assert (await refusal(renderer, svg(images))).code == "empty"
