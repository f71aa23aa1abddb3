"""`Renderer.open`: any page of a document, at any size, in any format."""

import asyncio
import io
import re
import zlib
from contextlib import AsyncExitStack
from contextvars import Context

import pypdf
import pytest
from PIL import Image

from fixtures import SAMPLES
from fixtures.legacy import converted
from fixtures.pictures import saved
from fixtures.signed import signed
from fixtures.texts import zipped
from tests.support import office, paged
from tests.support.documents import (
    edited,
    endless_pdf,
    parts_of,
    pdf_of,
    pdf_stream,
    with_lost_scan,
)
from tests.support.events import RecordedEvents
from tests.support.opendocument import HIDDEN, flat
from tests.support.paged import COLOURS, colours_in, every_page, outcome
from tests.support.pictures import BLUE, GREEN, RED, WHITE, colour_at, is_near, opened, swatch
from tests.support.processes import decoders, eventually, is_running, kill
from thumbnailer.render import Renderer, RenderError, RenderOptions
from thumbnailer.render.engines.chromium.tab import WHOLE_FILE_BYTES
from thumbnailer.render.original import Chunk, Original

EACH_ALONE = [[colour] for colour in COLOURS]


def joined(*pdfs):
    writer = pypdf.PdfWriter()
    for pdf in pdfs:
        writer.append(io.BytesIO(pdf))
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


async def check_pages(renderer, content, engine):
    async with renderer.open(content) as document:
        pages = {number: await document.page(number, 256) for number in (3, 1, 2)}
        assert [colours_in(pages[number]) for number in (1, 2, 3)] == EACH_ALONE
        assert {(page.engine, page.incomplete) for page in pages.values()} == {(engine, False)}
        error = await outcome(document.page(4))
        assert (error.code, error.fault) == ("no_such_page", "file") and "3 pages" in error.message
        assert await document.count() == 3
        again = await document.page(3, 256)
        assert (again.data, again.pages) == (pages[3].data, 3)
    return pages


@pytest.mark.parametrize(
    ("make", "engine"),
    [
        (paged.pdf, "chromium"),
        (paged.word, "chromium"),
        (paged.deck, "chromium"),
        (paged.workbook, "chromium"),
        (paged.tiff, "decoder"),
        (lambda: signed(paged.pdf()), "chromium"),
    ],
)
async def test_visible_pages_in_any_order(renderer, make, engine):
    pages = await check_pages(renderer, content := make(), engine)
    thumbnail = await renderer.render(content)
    assert colours_in(thumbnail) == [RED] and thumbnail.pages in (3, None)
    assert thumbnail.data == pages[1].data or make is paged.workbook


async def test_count_of_a_thumbnail_has_no_hidden_slide_or_reduced_copy(renderer):
    for content in paged.deck(), paged.tiff(), paged.tiff(is_copy_first=True):
        thumbnail = await renderer.render(content)
        assert (thumbnail.pages, colours_in(thumbnail)) == (3, [RED])


@pytest.mark.parametrize(
    ("make", "extension", "targets"),
    [
        (paged.word, "docx", ["doc", "rtf"]),
        (paged.deck, "pptx", ["ppt", "odp"]),
        (paged.workbook, "xlsx", ["xls", "ods"]),
    ],
)
async def test_old_formats_and_opendocument(with_libreoffice, make, extension, targets):
    content = make()
    if extension == "pptx":  # LibreOffice would write the hidden shapes into a PPT as visible.
        parts = parts_of(content)
        for name in filter(re.compile(r"ppt/slides/slide\d+\.xml").fullmatch, parts):
            parts[name] = (
                parts[name][: parts[name].rindex(b"<p:sp>")] + parts[name].rpartition(b"</p:sp>")[2]
            )
        content = zipped(parts)
    for target in targets:
        await check_pages(with_libreoffice, converted(content, extension, target), "libreoffice")


async def test_blank_page_before_an_odd_chapter_is_a_page_and_a_comment_is_not(with_libreoffice):
    styles = (
        '<office:automatic-styles><style:page-layout style:name="l" style:page-usage="right"/>'
        '<style:style style:name="new" style:family="paragraph" style:parent-style-name="red" '
        'style:master-page-name="odd"/></office:automatic-styles><office:master-styles>'
        '<style:master-page style:name="odd" style:page-layout-name="l"/></office:master-styles>'
    )
    comment = f"<office:annotation>{HIDDEN}</office:annotation>"
    chapter = f'<text:p text:style-name="new">████████{comment}</text:p>'
    content = flat(chapter * 3).replace(b"<office:body>", f"{styles}<office:body>".encode())
    pages = await every_page(with_libreoffice, content)
    assert list(map(colours_in, pages)) == [[RED], [], [RED], [], [RED]]


@pytest.mark.parametrize(("start", "count"), [(r"\sbkodd", 3), (r"\pgnrestart\pgnstarts1", 2)])
async def test_only_an_odd_page_section_has_a_blank_page(with_libreoffice, start, count):
    content = rf"{{\rtf1\sectd One\par\sect\sectd{start} Two\par}}".encode()
    async with with_libreoffice.open(content) as document:
        assert await document.count() == count


async def test_without_libreoffice_a_saved_preview_is_not_taken_for_the_whole(renderer):
    async with renderer.open(SAMPLES / "letter.odt") as document:
        assert (await document.page(1)).pages is None
        for call in document.count(), document.page(2):
            assert "needs LibreOffice" in (await outcome(call)).message


async def test_other_formats_have_one_page(renderer):
    async with renderer.open(swatch(RED)) as document:
        assert await document.count() == (await document.page(1)).pages == 1
        assert (await outcome(document.page(2))).code == "no_such_page"


@pytest.mark.parametrize(
    ("content", "code"),
    [(b"\0\1\2\3" * 99, "unsupported"), (b"%PDF-", "corrupt"), (paged.deck([]), "empty")],
    ids=["unknown", "pdf", "deck"],
)
async def test_file_that_cannot_be_opened(renderer, content, code):
    with pytest.raises(RenderError) as caught:
        async with renderer.open(content):
            pytest.fail("it was opened")
    assert caught.value.code == code


@pytest.mark.parametrize("format", ["webp", "jpeg", "png"])
async def test_formats_have_no_metadata_and_only_jpeg_has_a_ground(renderer, format):
    (exif := Image.Exif())[0x010E] = "private"
    image = Image.new("RGBA", (600, 300))
    image.paste((*RED, 255), (0, 0, 300, 300))
    page = await renderer.render(saved(image, "PNG", exif=exif), page=1, size=400, format=format)
    picture = opened(page.data)
    assert (picture.format.lower(), page.media_type) == (format, f"image/{format}")
    assert picture.size == (page.width, page.height) == (400, 200)
    assert b"private" not in page.data and not {"exif", "icc_profile", "xmp"} & picture.info.keys()
    assert is_near(colour_at(page.data, x=0.2), RED)
    clear = colour_at(page.data, x=0.8)
    assert is_near(clear, (*WHITE, 255), 2) if format == "jpeg" else clear[3] == 0
    if format != "webp":
        with pytest.raises(ValueError, match="data"):
            _ = page.webp


async def test_calls_may_overlap_and_share_one_context_and_make_no_previews():
    notes, sizes = [], [100, 2048, 1024]
    async with (
        Renderer(RenderOptions(preview_sizes=(512,))) as renderer,
        renderer.open(paged.pdf(), trace=notes.append) as document,
    ):
        pages = await asyncio.gather(*(document.page(*each) for each in enumerate(sizes, 1)))
    assert [(page.width, page.previews) for page in pages] == [(size, ()) for size in sizes]
    assert all(map(is_near, map(colour_at, pages), COLOURS))
    assert sum(note.startswith("context:") for note in notes) == 1


@pytest.mark.parametrize("wrong", [{"page": 0}, {"page": 1, "size": 2049}, {"format": "gif"}])
async def test_arguments_are_checked(renderer, wrong):
    with pytest.raises(ValueError):
        await renderer.render(paged.pdf(), **wrong)


async def test_late_page_of_a_large_original(renderer):
    padding = pdf_of(f"% {'x' * WHOLE_FILE_BYTES}")
    content = joined(paged.pdf([RED]), padding, paged.pdf([BLUE]))

    async def read(span):
        yield Chunk(content[span.start : span.stop], len(content), "1")

    async with renderer.open(await Original.open(read), "a.pdf") as document:
        assert colours_in(await document.page(3, 256)) == [BLUE]


@pytest.mark.parametrize(
    "content",
    [
        joined(paged.pdf([RED]), with_lost_scan("200 0 0 200 0 0 cm /I Do"), paged.pdf([BLUE])),
        edited(paged.deck(), "ppt/slides/slide4.xml", lambda xml: xml[: len(xml) // 2]),
        edited(paged.deck(), "ppt/slides/slide4.xml", lambda _: None),
        edited(paged.workbook(), "xl/worksheets/sheet4.xml", lambda _: b"<damaged"),
    ],
    ids=["pdf", "damaged slide", "missing slide", "sheet"],
)
async def test_damaged_page_harms_no_other(renderer, content):
    first, damaged, last = await every_page(renderer, content)
    assert damaged.code == "corrupt"
    assert [(colours_in(page), page.incomplete) for page in (first, last)] == [
        ([RED], False),
        ([BLUE], False),
    ]


async def test_tiff_that_is_cut_short_says_so(renderer):
    content = paged.tiff()
    first, second, *cut = await every_page(renderer, content[: len(content) * 5 // 6])
    assert [colours_in(first), colours_in(second)] == [[RED], [GREEN]]
    assert {error.code for error in cut} == {"corrupt"}


async def test_libreoffice_renders_the_slide_that_ours_cannot(with_libreoffice):
    unshown = office.graphic_frame(
        f"{office.OPEN_XML}/presentationml/2006/ole",
        '<p:oleObj name="x" r:id="o" progId="Excel.Sheet.12"><p:embed/></p:oleObj>',
    )
    unshown = unshown.replace('x="0"', 'x="5000000"').replace(">", f" {office.XMLNS}>", 1)
    parts, slide = parts_of(paged.deck()), "ppt/slides/slide4.xml"
    parts[slide] = parts[slide].replace(b"</p:spTree>", f"{unshown}</p:spTree>".encode())
    embedded = office.workbook(lambda book: book.add_worksheet().write("A1", 1))
    office.link(parts, slide, {"o": ("package", "o.xlsx", embedded)})
    pages = await every_page(with_libreoffice, zipped(parts))
    assert list(map(colours_in, pages)) == EACH_ALONE
    assert [page.engine for page in pages] == ["chromium", "libreoffice", "chromium"]


async def test_libreoffice_renders_the_sheet_that_ours_cannot(assets):
    (assets / "real.js").write_bytes((assets / "xlsx.js").read_bytes())
    (assets / "xlsx.js").write_text(
        'import * as real from "/assets/real.js"; let calls = 0;'
        "export const open = (...all) => (calls++ ? real.open(...all) : undefined.fails);"
    )
    async with Renderer() as renderer:
        page = await renderer.render(paged.workbook(), page=2)
    assert (colours_in(page), page.engine, page.pages) == ([GREEN], "libreoffice", 3)


async def test_time_limit_ends_a_slow_page_and_closes_the_document():
    content = joined(paged.pdf([RED]), endless_pdf())
    renderer = Renderer(RenderOptions(timeout=3), events=(events := RecordedEvents()))
    async with renderer, renderer.open(content) as document:
        assert (await outcome(document.page(2))).code == "timeout" and not document.is_open
        assert (await outcome(document.page(1))).code == "timeout"
    assert events.failures == [("chromium", "timeout")]


async def test_time_limit_also_runs_between_calls_but_spares_the_caller():
    async with Renderer(RenderOptions(timeout=1)) as renderer:
        others = decoders()
        async with renderer.open(swatch(RED)) as document:
            ours = set(decoders()) - set(others)
            await eventually(lambda: not document.is_open)
            await eventually(lambda: not all(map(is_running, ours)))
            assert (await outcome(document.page(1))).code == "timeout"


async def test_crash_closes_the_document_and_frees_the_slot(renderer):
    async with renderer.open(paged.tiff()) as document:
        await kill(*decoders())
        assert (await outcome(document.page(2))).code == "crashed" and not document.is_open
    assert colours_in(await renderer.render(paged.tiff(), page=2)) == [GREEN]


async def test_running_out_of_memory_closes_the_document():
    strokes = zlib.compress(b"0 0 m 1 1 l S\n" * 6_000_000).decode("latin-1")
    form = pdf_stream(strokes, "/Subtype/Form/BBox[0 0 9 9]/Filter/FlateDecode")
    content = joined(paged.pdf([RED]), pdf_of("/F Do", "/XObject<</F 5 0 R>>", [form]))
    capped = Renderer(RenderOptions(max_memory_bytes=600 * 2**20))
    async with capped, capped.open(content) as document:
        assert (await outcome(document.page(2))).code == "too_large" and not document.is_open


async def test_limit_on_pixels_holds_for_each_page():
    small, large = (Image.new("RGB", (side, side), RED) for side in (10, 200))
    content = saved(small, "TIFF", save_all=True, append_images=[large, small])
    async with Renderer(RenderOptions(max_pixels=10_000)) as renderer:
        pages = await every_page(renderer, content)
    assert [getattr(page, "code", None) for page in pages] == [None, "too_large", None]


async def test_cancelled_call_closes_the_document(renderer):
    async with renderer.open(joined(paged.pdf([RED]), endless_pdf())) as document:
        call = asyncio.create_task(document.page(2))
        await asyncio.sleep(0)
        call.cancel()
        await asyncio.wait([call])
        assert not document.is_open
        assert isinstance(await outcome(document.page(1)), RenderError)


async def test_leaving_ends_a_call_that_is_under_way(renderer):
    async with renderer.open(joined(paged.pdf([RED]), endless_pdf())) as document:
        call = asyncio.create_task(outcome(document.page(2)))
        await asyncio.sleep(0)
    assert call.done() and "closed" in call.result().cause


async def test_callers_own_exception_passes_unchanged(renderer):
    with pytest.raises(KeyError):
        async with renderer.open(swatch(RED)):
            raise KeyError


async def test_documents_that_have_timed_out_hold_nothing_inside_their_blocks():
    async with Renderer(RenderOptions(timeout=2)) as renderer, AsyncExitStack() as blocks:
        for _ in range(2):
            document = await blocks.enter_async_context(renderer.open(swatch(RED)))
            await eventually(lambda document=document: not document.is_open)
        assert colours_in(await renderer.render(swatch(GREEN))) == [GREEN]


@pytest.mark.parametrize("most", [500, 1], ids=["as usual", "when the browser is used up"])
async def test_calls_inside_a_block_do_not_wait_for_its_document(most):
    renderer = Renderer(RenderOptions(browser_max_documents=most))
    async with renderer, renderer.open(paged.pdf([RED])) as outer:
        stranger = asyncio.create_task(renderer.render(paged.pdf([RED])), context=Context())
        await outer.page(1)
        async with renderer.open(paged.pdf([GREEN])) as inner:
            both = await asyncio.gather(*(renderer.render(paged.pdf([RED])) for _ in range(2)))
            assert [colours_in(each) for each in (*both, await inner.page(1))] == [
                [RED],
                [RED],
                [GREEN],
            ]
        assert colours_in(await outer.page(1)) == [RED]
        assert not stranger.done()  # Any other caller still waits for the slot.
        stranger.cancel()


async def test_document_on_a_second_loop_says_what_is_wrong(renderer):
    async with renderer.open(swatch(RED)) as document:
        with pytest.raises(RuntimeError, match="another event loop"):
            await asyncio.to_thread(asyncio.run, document.page(1))
        assert await document.count() == 1
