"""LibreOffice's own formats, and its use as a fallback. Red must show, and magenta must not."""

import base64
import re
import struct
import subprocess
import tempfile
from pathlib import Path

import pptx
import psutil
import pytest
from pptx.dml.color import RGBColor

from fixtures import SAMPLES
from fixtures.legacy import converted, formulas_xls, visits_xlsb
from fixtures.ole import ole_of
from fixtures.texts import zipped
from tests.support import office
from tests.support.documents import edited, written
from tests.support.events import RecordedEvents
from tests.support.listener import unvisited_address
from tests.support.opendocument import HIDDEN, SHOWN, flat, one_long_cell, sheet_of_ones
from tests.support.paged import every_page
from tests.support.pictures import (
    MAGENTA,
    RED,
    WHITE,
    colour_at,
    is_near,
    refusal,
    share_of,
    swatch,
)
from tests.support.processes import COMMAND, descendants, eventually, is_running, thumbnailer
from thumbnailer.cli.doctor import run_doctor
from thumbnailer.render import Renderer, RenderOptions, SetupError
from thumbnailer.render.engines.libreoffice import discovery
from thumbnailer.render.engines.libreoffice.converter import Converter
from thumbnailer.settings import Settings


def shows_only_red(thumbnail):
    return share_of(thumbnail, RED) > 0.01 and not share_of(thumbnail, MAGENTA)


def doubled(formula):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write("A1", 4444)
        sheet.write("B1", formula)

    return office.workbook(fill)


def slide_with_an_unshown_object():
    """Its embedded workbook has no saved picture, so only LibreOffice can draw it."""
    unshown = office.graphic_frame(
        f"{office.OPEN_XML}/presentationml/2006/ole",
        '<p:oleObj name="x" r:id="o" progId="Excel.Sheet.12"><p:embed/></p:oleObj>',
    )
    red = office.slide_shape(f'<a:solidFill><a:srgbClr val="{office.RED_HEX}"/></a:solidFill>')
    beside = unshown.replace('x="0"', 'x="4000000"').replace(">", f" {office.XMLNS}>", 1)
    return office.slide(red + beside, {"o": ("package", "o.xlsx", doubled(1))})


def document_with_a_metafile(body=""):
    """The metafile ends in a record that the browser cannot play, so it goes to LibreOffice."""
    emf = (SAMPLES / "badge.emf").read_bytes() + struct.pack("<II", 118, 8)
    return office.word(body + office.word_picture(), {"i": ("image", "media/i.emf", emf)})


@pytest.fixture
def broken_path(tmp_path):
    """A LibreOffice that is installed, and cannot start."""
    (tmp_path / "libmergedlo.so").touch()
    return str(tmp_path)


@pytest.fixture
def frozen(monkeypatch):
    """The next converter to be given a file stops dead, and is put in this list."""
    convert, found = Converter.convert, []

    async def freezing(self, *arguments):
        if not found:
            found.append(psutil.Process(self._pid))
            found[0].suspend()
        return await convert(self, *arguments)

    monkeypatch.setattr(Converter, "convert", freezing)
    return found


@pytest.fixture(scope="module")
def renderer(with_libreoffice):
    return with_libreoffice


@pytest.fixture(scope="module")
async def without():
    async with Renderer(RenderOptions(libreoffice_path="none")) as renderer:
        yield renderer


async def test_ordinary_files_never_start_it():
    async with Renderer() as renderer:
        before = {each.pid for each in descendants("converter_main")}
        for name in "handbook.docx", "plan.pptx", "budget.xlsx", "report.pdf":
            await renderer.render(SAMPLES / name)
        assert {each.pid for each in descendants("converter_main")} <= before
        await renderer.render(SAMPLES / "letter.doc")
        assert {each.pid for each in descendants("converter_main")} - before


@pytest.mark.usefixtures("without_samples")
async def test_no_file_is_blamed_while_a_part_of_it_is_missing(renderer, monkeypatch, capsys):
    unreadable = ole_of({"PowerPoint Document": bytes(5000)})
    assert (await refusal(renderer, unreadable)).code == "corrupt"
    monkeypatch.setattr(discovery, "PARTS", [*discovery.PARTS, "absent"])
    error = await refusal(renderer, unreadable)
    assert error.code == "unsupported" and "needs LibreOffice" in error.message
    assert (await renderer.render(SAMPLES / "letter.doc")).format == "doc"
    assert await run_doctor(Settings()) == 2
    assert (
        "FAIL  libreoffice: These parts of it are not installed: absent." in capsys.readouterr().out
    )


@pytest.mark.parametrize("before", [b"\xef\xbb\xbf", b"\r\n", b"\xef\xbb\xbf\n  "])
async def test_what_a_template_puts_before_the_markup_changes_nothing(renderer, before):
    rtf, xml = (SAMPLES / "letter.rtf").read_bytes(), flat(SHOWN)
    for clean, saved in [(rtf, rtf), (xml, xml), (xml, xml.partition(b"?>")[2])]:
        assert (await renderer.render(before + saved)).webp == (await renderer.render(clean)).webp


async def test_xml_cut_short_is_corrupt_and_never_shown_as_text(renderer):
    row = b'<Row><Cell><Data ss:Type="Number">1</Data></Cell></Row>'
    space = b'"urn:schemas-microsoft-com:office:spreadsheet"'
    book = b'<?xml version="1.0"?><Workbook xmlns=%b xmlns:ss=%b>' % (space, space)
    book += b'<Worksheet ss:Name="a"><Table>%b</Table></Worksheet></Workbook>' % (row * 9)
    assert (await renderer.render(book)).format == "xls"
    for cut in book[:-200], flat(SHOWN)[:-30], flat(SHOWN)[:300]:
        assert (await refusal(renderer, cut)).code == "corrupt"


async def test_runs_no_macro(renderer):
    macro = """<office:scripts><office:script script:language="ooo:Basic"><ooo:libraries>
      <ooo:library-embedded ooo:name="Standard"><ooo:module ooo:name="M"><ooo:source-code>
      Function Mark
        Mark = 8888
      End Function</ooo:source-code></ooo:module></ooo:library-embedded></ooo:libraries>
      </office:script></office:scripts>"""

    async def shown(formula):
        row = (
            f'<table:table-row><table:table-cell table:formula="of:={formula}"/></table:table-row>'
        )
        sheet = f'<table:table table:name="a">{row}</table:table>'
        return (await renderer.render(flat(sheet, macro, "spreadsheet"))).webp

    assert await shown("IFERROR(MARK();1111)") == await shown("1111") != await shown("8888")


async def test_reads_no_linked_file_or_address(renderer, tmp_path):
    def picture(inside):
        size = 'svg:width="5cm" svg:height="5cm" text:anchor-type="as-char"'
        return f"<text:p><draw:frame {size}><draw:image {inside}</draw:image></draw:frame></text:p>"

    (tmp_path / "a.png").write_bytes(swatch(MAGENTA))
    (tmp_path / "a.fodt").write_bytes(flat(HIDDEN))
    carried = f"><office:binary-data>{base64.b64encode(swatch(RED)).decode()}</office:binary-data>"
    with unvisited_address() as address:
        links = "".join(
            picture(f'xlink:href="{place}/a.png" xlink:type="simple">')
            + f'<text:section text:name="{place}">'
            + f'<text:section-source xlink:href="{place}/a.fodt"/><text:p/></text:section>'
            for place in (tmp_path.as_uri(), address)
        )
        assert shows_only_red(await renderer.render(flat(picture(carried) + links)))


@pytest.mark.parametrize("target", ["doc", "odt", "rtf"])
async def test_tracked_deletions_do_not_show(renderer, target):
    deleted = office.blocks(office.MAGENTA_HEX).replace("w:t>", "w:delText>")
    deleted = deleted.replace("<w:r>", '<w:del w:id="1" w:author="a"><w:r>')
    content = office.word(office.blocks() + deleted.replace("</w:r>", "</w:r></w:del>"))
    thumbnail = await renderer.render(converted(content, "docx", target))
    clean = await renderer.render(converted(office.word(office.blocks()), "docx", target))
    assert shows_only_red(thumbnail) and thumbnail.webp == clean.webp


@pytest.mark.parametrize("target", ["ppt", "odp"])
async def test_hidden_slides_do_not_show(renderer, target):
    deck = pptx.Presentation()
    for colour in MAGENTA, RED:
        background = deck.slides.add_slide(deck.slide_layouts[6]).background.fill
        background.solid()
        background.fore_color.rgb = RGBColor(*colour)
    deck.slides[0].element.set("show", "0")
    assert shows_only_red(await renderer.render(converted(written(deck), "pptx", target)))


@pytest.mark.parametrize("target", ["xls", "ods"])
async def test_hidden_sheets_do_not_show(renderer, target):
    def fill(book):
        for colour in MAGENTA, RED:
            book.add_worksheet().write_column("A1", "abcde", office.filled(book, colour))
        book.worksheets()[1].activate()
        book.worksheets()[0].hide()

    lock = b'<workbookProtection workbookPassword="CC3D" lockStructure="1"/><bookViews>'
    locked = edited(
        office.workbook(fill), "xl/workbook.xml", lambda xml: xml.replace(b"<bookViews>", lock)
    )
    content = converted(locked, "xlsx", target)
    assert shows_only_red(await renderer.render(content))
    assert [shows_only_red(page) for page in await every_page(renderer, content)] == [True]


@pytest.mark.parametrize("target", ["xls", "ods"])
@pytest.mark.parametrize("active", [0, 2])
async def test_hidden_sheet_does_not_show_though_it_is_the_active_one(renderer, target, active):
    def fill(book):
        for name, colour in zip("abc", (MAGENTA, RED, MAGENTA), strict=True):
            book.add_worksheet(name).write_column("A1", "abcde", office.filled(book, colour))
        book.worksheets()[active].activate()

    # No program saves a hidden sheet as the active one, so the sheets are hidden afterwards.
    content = converted(office.workbook(fill), "xlsx", target)
    if target == "xls":
        for name in b"a", b"c":
            content, count = re.subn(
                rb"(?s)(\x85\0\t\0.{4})\0(\0\x01\0%b)" % name, b"\\1\1\\2", content
            )
            assert count == 1
    else:
        style = b"""<style:style style:name="unseen" style:family="table">
          <style:table-properties table:display="false"/></style:style></office:automatic-styles>"""

        def hide(xml):
            xml = re.sub(rb'(table:name="[ac]" table:style-name=")\w+', rb"\1unseen", xml)
            return xml.replace(b"</office:automatic-styles>", style)

        content = edited(content, "content.xml", hide)
    assert shows_only_red(await renderer.render(content))
    assert [shows_only_red(page) for page in await every_page(renderer, content)] == [True]


async def test_formula_over_a_hidden_sheet(renderer):
    def total(formula):
        def fill(book):
            book.add_worksheet("Total").write("A1", formula)
            for name in "abc":
                book.add_worksheet(name).write("A1", 1111)
            book.get_worksheet_by_name("b").hide()

        return renderer.render(office.workbook(fill))

    assert (await total("=SUM(a:c!A1)")).webp == (await total("=3333")).webp


async def assert_shows_the_same(renderer, content, plain):
    thumbnail = await renderer.render(content)
    assert thumbnail.engine == "libreoffice" and not thumbnail.incomplete
    assert thumbnail.webp == (await renderer.render(plain)).webp


async def test_xls_keeps_the_results_that_excel_saved(renderer):
    saved = [("macro", 790.79), ("guarded", 2), ("macro", "Größe"), ("macro", 0)]
    saved += [("macro", True), ("shared", "first"), ("shared", 0), ("shared", -5)]
    # The first formula has no saved result, so it is calculated.
    plain = formulas_xls(4444, *(value for _, value in saved))
    await assert_shows_the_same(renderer, formulas_xls((4444, 0), *saved), plain)


async def test_xlsb_keeps_the_results_that_excel_saved(renderer):
    unknown_name = struct.pack("<BI", 0x43, 9)
    await assert_shows_the_same(renderer, visits_xlsb(formula=unknown_name), visits_xlsb())


async def test_ods_keeps_its_saved_results(renderer):
    def book(*cells):
        rows = "".join(
            f'<table:table-row><table:table-cell office:value-type="float" office:value="{value}"'
            + (f' table:formula="of:={formula}"' if formula else "")
            + "/></table:table-row>"
            for formula, value in cells
        )
        return flat(f'<table:table table:name="a">{rows}</table:table>', kind="spreadsheet")

    saved = book(("PAYMENT()", 0.5), ("IFERROR(PAYMENT();1>0)", 790), ("[.A2]*2", 0))
    await assert_shows_the_same(renderer, saved, book(("", 0.5), ("", 790), ("", 1580)))


async def test_xml_workbook_keeps_its_saved_results(renderer):
    def book(formula):
        space = '"urn:schemas-microsoft-com:office:spreadsheet"'
        return f"""<?xml version="1.0"?><Workbook xmlns={space} xmlns:ss={space}>
          <Worksheet ss:Name="a"><Table><Row><Cell {formula}><Data ss:Type="Number">790</Data>
          </Cell></Row></Table></Worksheet></Workbook>""".encode()

    await assert_shows_the_same(renderer, book('ss:Formula="=Payment()"'), book(""))


async def test_fallback_keeps_the_results_that_excel_saved(assets):
    def saved(book):
        sheet = book.add_worksheet()
        sheet.write_formula("A1", "=IFERROR(PAYMENT(),1)", None, 790)
        sheet.write_formula("A2", "=PAYMENT()", None, "Größe")

    def plain(book):
        book.add_worksheet().write_column("A1", [790, "Größe"])

    # The engine refuses the first of every two workbooks, which is the one that is not converted.
    (assets / "xlsx.js").rename(assets / "real.js")
    (assets / "xlsx.js").write_text(
        """import * as real from "./real.js";
        export function open(...all) {
          if ((globalThis.opened = (globalThis.opened ?? 0) + 1) % 2) throw new Error("no");
          return real.open(...all);
        }"""
    )
    async with Renderer() as renderer:
        await assert_shows_the_same(renderer, office.workbook(saved), office.workbook(plain))


async def test_formula_with_no_true_value_is_blank_and_incomplete(renderer):
    for content, blank in [
        (doubled("=PAYMENT(A1)"), doubled(" ")),
        (formulas_xls(4444, ("macro", 0)), formulas_xls(4444, " ")),
    ]:
        thumbnail = await renderer.render(content)
        assert thumbnail.incomplete and thumbnail.webp == (await renderer.render(blank)).webp


@pytest.mark.parametrize(
    "content",
    [
        ole_of({"WordDocument": struct.pack("<10xH", 0x0100)}),
        ole_of({"Workbook": struct.pack("<4H12x5H", 0x809, 16, 0x600, 5, 0x2F, 6, 0, 77, 99)}),
        ole_of({"PowerPoint Document": b"x", "Current User": bytes(12) + b"\xdf\xc4\xd1\xf3"}),
        zipped(
            {
                "mimetype": "application/vnd.oasis.opendocument.text",
                "META-INF/manifest.xml": "<manifest><encryption-data/></manifest>",
            }
        ),
    ],
    ids=["doc", "xls", "ppt", "odt"],
)
async def test_password_is_encrypted(renderer, content):
    assert (await refusal(renderer, content)).code == "encrypted"


async def test_opendocument_shows_its_preview_only_without_libreoffice(renderer, without):
    stale = edited(
        converted(flat(SHOWN), "fodt", "odt"),
        "Thumbnails/thumbnail.png",
        lambda _: swatch(MAGENTA),
    )
    assert shows_only_red(await renderer.render(stale))
    assert is_near(colour_at(await without.render(stale)), MAGENTA)


@pytest.mark.parametrize("name", ["letter.doc", "budget.xls", "route.vdx", "badge.emf"])
async def test_without_it_the_refusal_names_what_to_install(without, name):
    error = await refusal(without, SAMPLES / name)
    assert error.code == "unsupported" and "libreoffice-writer-nogui" in error.message


async def test_formulas_with_no_saved_value_are_calculated(renderer):
    thumbnail = await renderer.render(doubled("=A1*2"))
    assert not thumbnail.incomplete
    same, other = [await renderer.render(doubled(formula)) for formula in ("=8888", "=A1*3")]
    assert thumbnail.webp == same.webp != other.webp


async def test_without_it_a_formula_is_blank_and_no_false_zero(without):
    thumbnail = await without.render(doubled("=A1*2"))
    assert thumbnail.incomplete and thumbnail.webp == (await without.render(doubled(" "))).webp


async def test_metafile_in_a_document_is_rendered(renderer):
    thumbnail = await renderer.render(document_with_a_metafile(office.blocks()))
    assert not thumbnail.incomplete and share_of(thumbnail, (18, 70, 107)) > 0.02


async def test_fallback_on_what_the_browser_engine_refuses(assets):
    (assets / "docx.js").write_text("export function open() { throw new Error('no'); }")
    async with Renderer(events=(events := RecordedEvents())) as renderer:
        thumbnail = await renderer.render(office.word(office.blocks()))
    assert thumbnail.format == "docx" and shows_only_red(thumbnail) and not thumbnail.incomplete
    assert (thumbnail.engine, events.fallbacks) == ("libreoffice", ["docx"])
    assert events.failures == [("chromium", "internal")]


async def test_fallback_carries_on_what_the_file_lacks(renderer):
    no_parts = office.inline("dgm", '<dgm:relIds r:dm="absent"/>')
    unreadable = {"c": ("aFChunk", "c.bin", b"\0\1\2\3" * 99)}
    content = office.word(office.blocks() + no_parts + '<w:altChunk r:id="c"/>', unreadable)
    thumbnail = await renderer.render(content)
    assert thumbnail.engine == "libreoffice" and thumbnail.incomplete


async def test_fallback_on_what_would_be_incomplete(renderer, without):
    content = slide_with_an_unshown_object()
    assert (await without.render(content)).incomplete
    thumbnail = await renderer.render(content)
    assert shows_only_red(thumbnail) and not thumbnail.incomplete


async def test_past_the_time_limit_it_is_ended(frozen):
    async with Renderer(RenderOptions(timeout=8)) as renderer:
        assert (await refusal(renderer, flat(SHOWN))).code == "timeout"
        await eventually(lambda: not is_running(frozen[0]))
        assert shows_only_red(await renderer.render(flat(SHOWN)))


async def test_thumbnail_is_not_lost_to_a_slow_fallback(frozen):
    async with Renderer(RenderOptions(timeout=12)) as renderer:
        thumbnail = await renderer.render(slide_with_an_unshown_object())
        assert shows_only_red(thumbnail) and thumbnail.incomplete
        await eventually(lambda: not is_running(frozen[0]))


async def test_past_the_memory_cap_is_too_large():
    async with Renderer(RenderOptions(max_memory_bytes=600 * 2**20)) as capped:
        # Writer dies of it. Calc carries on, and says that it could not read the file.
        for content in one_long_cell(1_500_000), sheet_of_ones(1_000_000, 200):
            error = await refusal(capped, content)
            assert error.code == "too_large" and "600 MiB of memory" in error.message
        assert (
            await refusal(capped, ole_of({"PowerPoint Document": bytes(5000)}))
        ).code == "corrupt"
        assert shows_only_red(await capped.render(flat(SHOWN)))


async def test_thumbnail_is_not_lost_to_a_converter_that_had_to_be_closed(renderer, monkeypatch):
    convert = Converter.convert

    async def closed(self, *arguments):
        await self.close()
        return await convert(self, *arguments)

    monkeypatch.setattr(Converter, "convert", closed)
    thumbnail = await renderer.render(slide_with_an_unshown_object())
    assert shows_only_red(thumbnail) and thumbnail.incomplete


async def test_page_with_only_hidden_content_is_truly_blank(renderer):
    hidden = office.word(office.word_picture(properties='hidden="1"'), office.RED_PICTURE)
    thumbnail = await renderer.render(hidden)
    assert share_of(thumbnail, WHITE) == 1 and not thumbnail.incomplete


async def test_slow_metafile_is_no_damage(frozen):
    async with Renderer(RenderOptions(timeout=10)) as renderer:
        thumbnail = await renderer.render(document_with_a_metafile(office.blocks()))
        assert shows_only_red(thumbnail) and thumbnail.incomplete


async def test_one_that_cannot_start_fails_only_what_cannot_do_without(broken_path):
    events = RecordedEvents()
    async with Renderer(RenderOptions(libreoffice_path=broken_path), events=events) as renderer:
        for content in slide_with_an_unshown_object(), doubled("=A1*2"):
            thumbnail = await renderer.render(content)
            assert (thumbnail.engine, thumbnail.incomplete) == ("chromium", True)
        assert events.failures == [("libreoffice", "unavailable")] * 2
        assert isinstance(await refusal(renderer, SAMPLES / "letter.doc"), SetupError)


async def test_file_is_not_called_corrupt_while_the_fallback_is_down(broken_path, assets):
    refuse = "Object.assign(new Error('Refused.'), { code: 'corrupt', fault: 'engine' })"
    (assets / "docx.js").write_text(f"export function open() {{ throw {refuse}; }}")
    for path, code, fault in (broken_path, "unavailable", "machine"), ("none", "corrupt", "file"):
        async with Renderer(RenderOptions(libreoffice_path=path)) as renderer:
            error = await refusal(renderer, office.word(office.blocks()))
            assert (error.code, error.fault) == (code, fault)


async def test_what_a_killed_process_left_is_swept(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setenv("TMPDIR", folder)
        (slow := Path(folder, "slow.fodt")).write_bytes(one_long_cell(500_000))
        with subprocess.Popen([COMMAND, "render", slow], cwd=folder) as killed:
            [copy] = await eventually(lambda: list(Path(folder).glob("*/document*.fodt")))
            assert thumbnailer("render", SAMPLES / "sunset.jpg", cwd=folder).returncode == 0
            assert copy.exists() and killed.poll() is None
            started = descendants(of=killed.pid)
            killed.kill()
        await eventually(lambda: not any(map(is_running, started)))
        assert copy.exists()
        assert thumbnailer("render", SAMPLES / "sunset.jpg", cwd=folder).returncode == 0
        assert list(Path(folder).glob("thumbnailer-*")) == []
