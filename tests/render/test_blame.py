"""Whose fault a failure is, and what the log is told."""

import re

import pytest

from fixtures import SAMPLES
from tests.support.documents import edited
from tests.support.pictures import refusal
from thumbnailer.cli.doctor import run_doctor
from thumbnailer.render import Renderer, RenderError, RenderOptions
from thumbnailer.settings import Settings

CAPPED = RenderOptions(max_memory_bytes=700 * 2**20)


@pytest.mark.usefixtures("without_samples")
async def test_missing_library_is_our_fault_and_spoils_only_its_format(altered, capsys):
    altered.on_start("import sys; sys.modules['pillow_heif'] = None")
    async with Renderer() as renderer:
        for _ in range(3):  # later decoders come from a fork server that has tried it too
            error = await refusal(renderer, SAMPLES / "morning.heic")
            assert (error.code, error.format) == ("internal", "heic")
            assert error.cause == "ModuleNotFoundError at formats/heic.py:3"
        assert (await renderer.render(SAMPLES / "sunset.jpg")).width == 256
    assert await run_doctor(Settings()) == 2
    assert re.search(r"FAIL  decoders: heic .*\n.*pillow_heif", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        ("{}[file.head]", "internal", "KeyError at formats/gif.py:"),
        ("import ctypes; ctypes.string_at(8)", "crashed", "decoder: signal 11"),
        ("os._exit(3)", "crashed", "decoder: exit status 3"),
        ("bytearray(2**30)", "too_large", "MemoryError at formats/gif.py:"),
        ("import pyvips; pyvips.glib_lib.g_malloc(2**30)", "too_large", "decoder: signal"),
    ],
)
async def test_decoders_fault(altered, fault, code, cause):
    altered.as_gif(fault)
    async with Renderer(CAPPED) as renderer:
        error = await refusal(renderer, b"GIF89a private words")
    assert error.code == code and error.cause.startswith(cause)
    assert "private" not in error.message + error.cause


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        ("null['private']", "internal", "TypeError at test.js:"),
        (
            "for (const all = []; ; ) all.push(new Uint8Array(2 ** 27).fill(1))",
            "too_large",
            "Range",
        ),
        (
            "for (const all = []; ; ) all.push(new Array(1e6).fill(0.5))",
            "too_large",
            "tab: signal",
        ),
    ],
)
async def test_pages_fault(run_in_tab, fault, code, cause):
    async with Renderer(CAPPED) as renderer:
        with pytest.raises(RenderError) as caught:
            await run_in_tab(renderer, fault)
        assert caught.value.code == code and caught.value.cause.startswith(cause)
        assert "private" not in caught.value.message + caught.value.cause
        assert await run_in_tab(renderer, "return 1") == 1


@pytest.mark.parametrize(
    "body",
    [
        b"<w:sdt>" * 3000 + b"</w:sdt>" * 3000,
        b"<w:p><w:r><w:t>%s</w:t></w:r></w:p>" % (b"x" * 2**24),
    ],
    ids=["deep", "long"],
)
async def test_xml_over_a_limit_is_too_large(renderer, body):
    package = edited(
        (SAMPLES / "handbook.docx").read_bytes(),
        "word/document.xml",
        lambda xml: xml.replace(b"<w:body>", b"<w:body>" + body),
    )
    assert (await refusal(renderer, package)).code == "too_large"


@pytest.mark.parametrize(
    ("name", "part", "before"),
    [
        ("handbook.docx", "word/document.xml", b"<w:p>"),
        ("handbook.docx", "word/styles.xml", b"</w:styles>"),
        ("plan.pptx", "ppt/slides/slide1.xml", b"</p:spTree>"),
        ("badge.svg", None, b"</svg>"),
    ],
)
async def test_running_out_of_memory_on_xml_is_too_large(name, part, before):
    def swollen(xml):
        return xml.replace(before, b"<g/>" * 8_000_000 + before, 1)

    content = (SAMPLES / name).read_bytes()
    async with Renderer(CAPPED) as renderer:
        error = await refusal(
            renderer, edited(content, part, swollen) if part else swollen(content)
        )
    assert error.code == "too_large" and "memory" in error.message


async def test_damage_keeps_its_cause(renderer):
    error = await refusal(renderer, b"\x89PNG\r\n\x1a\nprivate")
    assert error.code == "corrupt" and error.cause.startswith("Error at toolkit/vips.py:")


async def test_a_document_does_not_wait_for_the_libraries_of_other_formats(altered):
    for module in "formats.html", "toolkit.pillow":
        altered.on_start(f"import sys; sys.modules['thumbnailer.render.{module}'] = None\n")
    async with Renderer() as renderer:
        for name in "report.pdf", "handbook.docx", "plan.pptx", "budget.xlsx":
            assert not (await renderer.render(SAMPLES / name)).incomplete
        assert (await refusal(renderer, SAMPLES / "hills.bmp")).code == "internal"


@pytest.mark.parametrize("asset", ["docx_parser_bg.wasm", "docx.js"])
async def test_script_that_cannot_be_served_is_the_machines_fault(assets, asset):
    async with Renderer(RenderOptions(libreoffice_path="none")) as renderer:
        await renderer.render(SAMPLES / "report.pdf")
        (assets / asset).unlink()
        assert (await refusal(renderer, SAMPLES / "handbook.docx")).fault == "machine"
