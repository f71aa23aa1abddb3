"""Web pages saved as one file. Red must show, and magenta must not."""

import base64
import plistlib

import pytest

from fixtures.mail import code_cell, notebook_of
from tests.support.listener import unvisited_address
from tests.support.pictures import MAGENTA, RED, share_of, swatch

SITE = "https://example.com/a/"
PICTURE = "image/png", swatch(RED, (500, 400))
BANNER = f'<div style="height: 300px; background: rgb{RED}"></div>'
SCRIPT = "document.body.style.background = 'magenta'"


def mhtml_of(markup, resources):
    parts = "".join(
        f"--b\nContent-Type: {kind}\nContent-Location: {SITE}{name}\nContent-ID: <{index}@saved>\n"
        f"Content-Transfer-Encoding: base64\n\n{base64.encodebytes(content).decode()}"
        for index, (name, (kind, content)) in enumerate(({"": page(markup)} | resources).items())
    )
    return (
        f"MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n{parts}--b--\n".encode()
    )


def web_archive_of(markup, resources):
    def entry(name, kind, content):
        return {
            "WebResourceURL": SITE + name,
            "WebResourceMIMEType": kind,
            "WebResourceData": content,
        }

    others = [entry(name, *resource) for name, resource in resources.items()]
    frames = [each for each in others if each["WebResourceMIMEType"] == "text/html"]
    archive = {
        "WebMainResource": entry("", *page(markup)),
        "WebSubresources": [each for each in others if each not in frames],
        "WebSubframeArchives": [{"WebMainResource": frame} for frame in frames],
    }
    return plistlib.dumps(archive, fmt=plistlib.FMT_BINARY)


def page(markup):
    return "text/html", markup.encode()


FILLED = "height: 300px; background: url"
CASES = {
    "brackets": ('<img src="chart (1).png">', {"chart%20(1).png": PICTURE}),
    "brackets in a style": (f'<div style="{FILLED}(&quot;b(1).png&quot;)">', {"b(1).png": PICTURE}),
    "escaped brackets": (
        f"<style>p {{ {FILLED}(b\\(1\\).png) }}</style><p>",
        {"b(1).png": PICTURE},
    ),
    "srcset": ('<img src="b.png" srcset="b.png 1x, c,d.png 2x" width=500>', {"c,d.png": PICTURE}),
    "srcset that was not saved": ('<img src="b.png" srcset="c.png 1x">', {"b.png": PICTURE}),
    "source": ('<picture><source srcset="c.png"><img src="b.png"></picture>', {"c.png": PICTURE}),
    "base": ('<base href="../a/pictures/"><img src="b.png">', {"pictures/b.png": PICTURE}),
    "style sheet": (
        '<link rel="stylesheet" href="css/a.css"><p>',
        {"css/a.css": ("text/css", f"p {{ {FILLED}('../b.png') }}".encode()), "b.png": PICTURE},
    ),
    "frames in frames": (
        '<frameset cols="*"><frame src="in/b.html"></frameset>',
        {
            "in/b.html": page('<iframe sandbox src="c.html" width=700 height=500></iframe>'),
            "in/c.html": page('<img src="d.png">'),
            "in/d.png": PICTURE,
        },
    ),
    "frame that holds itself": (
        '<iframe src="b.html" width=700 height=500></iframe>',
        {"b.html": page(f'{BANNER}<iframe src="b.html"></iframe>')},
    ),
}


@pytest.mark.parametrize("saved", [mhtml_of, web_archive_of])
@pytest.mark.parametrize("case", CASES)
async def test_saved_page_shows_what_it_carries(renderer, saved, case):
    thumbnail = await renderer.render(saved(*CASES[case]))
    assert thumbnail.format == "html" and share_of(thumbnail, RED) > 0.1
    assert not thumbnail.incomplete


async def test_frame_named_by_its_id_finds_links_from_its_own_address(renderer):
    resources = {"in/b.html": page('<img src="c.png">'), "in/c.png": PICTURE}
    saved = mhtml_of('<iframe src="cid:1@saved" width=700 height=500></iframe>', resources)
    assert share_of(await renderer.render(saved), RED) > 0.1


async def test_saved_frame_runs_nothing_and_reaches_nothing(renderer):
    with unvisited_address() as address:
        inner = f'{BANNER}<img src="x" onerror="{SCRIPT}"><img src="{address}/a.png">'
        inner += f'<meta http-equiv="refresh" content="0; url={address}">'
        frame = '<iframe src="b.html" sandbox="allow-scripts" width=700 height=700></iframe>'
        thumbnail = await renderer.render(mhtml_of(frame, {"b.html": page(inner)}))
    assert share_of(thumbnail, RED) > 0.1 and not share_of(thumbnail, MAGENTA)


async def test_workbook_saved_as_a_web_page_shows_its_sheet_without_the_tabs(renderer):
    frames = (
        '<frameset rows="*,39"><frame src="s.htm" name="frSheet"><frame src="t.htm"></frameset>'
    )
    saved = mhtml_of(frames, {"t.htm": page('<body bgcolor="magenta">'), "s.htm": page(BANNER)})
    thumbnail = await renderer.render(saved, "book.xls")
    assert share_of(thumbnail, RED) > 0.1 and not share_of(thumbnail, MAGENTA)


async def test_xhtml_elements_may_close_themselves(renderer):
    markup = f"""<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/>
        <script src="a/b.js"/>
        <style><![CDATA[ p {{ height: 300px; background: rgb{RED} }} ]]></style>
        </head><body><div hidden=""/><p/></body></html>"""
    assert share_of(await renderer.render(markup.encode()), RED) > 0.1


async def test_notebook_shows_markdown_output(renderer):
    name = {"text/plain": "<IPython.core.display.Markdown object>"}
    markdown, twin = [
        await renderer.render(notebook_of(code_cell("show()", output | name)))
        for output in ({"text/markdown": ["# Result"]}, {"text/html": "<h1>Result</h1>"})
    ]
    assert markdown.webp == twin.webp
