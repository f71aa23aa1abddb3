"""What Office hides, no engine shows. Red must show, and magenta must not."""

import io

import pptx
import pytest
from pptx.dml.color import RGBColor

from fixtures.texts import zipped
from tests.support.altered import altered_decoders
from tests.support.documents import edited, written
from tests.support.office import (
    MAGENTA_HEX,
    OPEN_XML,
    RED_HEX,
    SQUARE,
    XMLNS,
    blocks,
    filled,
    graphic_frame,
    in_run,
    inline,
    row,
    slide,
    slide_parts,
    slide_shape,
    table,
    with_header,
    word,
    word_parts,
    word_picture,
    workbook,
)
from tests.support.pictures import MAGENTA, RED, opened, share_of, swatch
from thumbnailer.render import Renderer, RenderOptions

THE_BROWSER_REFUSES = """

def refuse():
    raise RenderError(ErrorCode.CORRUPT, "Refused.", fault=Fault.ENGINE)

def with_fallback(file, usual, fallback, real=with_fallback):
    return real(file, refuse, fallback)
"""
MAGENTA_PICTURE = {"i": ("image", "i.png", swatch(MAGENTA))}
HIDDEN = 'hidden="1"'
HIDDEN_PICTURE = word_picture(properties=HIDDEN)
FLOATING = "position:absolute;margin-left:20pt;margin-top:90pt;width:200pt;height:200pt"
TRACKED = 'w:id="1" w:author="a"'


@pytest.fixture(scope="module", params=["chromium", "libreoffice"])
async def render(request):
    with pytest.MonkeyPatch.context() as patch, altered_decoders(patch) as decoders:
        if request.param == "libreoffice":
            with open(decoders.package / "render/toolkit/judge.py", "a") as module:
                module.write(THE_BROWSER_REFUSES)
        path = "none" if request.param == "chromium" else None
        async with Renderer(RenderOptions(libreoffice_path=path)) as renderer:

            async def render(content):
                thumbnail = await renderer.render(content)
                assert thumbnail.engine == request.param
                return thumbnail

            render.open = renderer.open
            yield render


def solid(colour):
    return f'<a:solidFill><a:srgbClr val="{colour}"/></a:solidFill>'


def in_runs_wrapped(paragraph, start, end):
    return paragraph.replace("<w:r>", f"{start}<w:r>").replace("</w:r>", f"</w:r>{end}")


def with_hiding_style(kind, body):
    parts = word_parts(blocks() + body, MAGENTA_PICTURE)
    styles = (
        f'<w:style w:type="{kind}" w:styleId="Base"><w:name w:val="Base"/><w:rPr><w:vanish/>'
        f'</w:rPr></w:style><w:style w:type="{kind}" w:styleId="Note"><w:name w:val="Note"/>'
        '<w:basedOn w:val="Base"/></w:style></w:styles>'
    )
    parts["word/styles.xml"] = parts["word/styles.xml"].replace(b"</w:styles>", styles.encode())
    return zipped(parts)


def word_group():
    def shape(colour, properties=""):
        return (
            f'<wps:wsp><wps:cNvPr id="2" name="x" {properties}/><wps:cNvSpPr/><wps:spPr>{SQUARE}'
            f'<a:prstGeom prst="rect"/>{solid(colour)}</wps:spPr><wps:bodyPr/></wps:wsp>'
        )

    inside = '<a:chOff x="0" y="0"/><a:chExt cx="3000000" cy="3000000"/></a:xfrm>'
    return inline(
        "wpg",
        f"<wpg:wgp><wpg:cNvGrpSpPr/><wpg:grpSpPr>{SQUARE.replace('</a:xfrm>', inside)}"
        f"</wpg:grpSpPr>{shape(RED_HEX)}{shape(MAGENTA_HEX, HIDDEN)}</wpg:wgp>",
    )


RED_SHAPE = slide_shape(solid(RED_HEX))
HIDDEN_SHAPE = slide_shape(solid(MAGENTA_HEX), properties=HIDDEN).replace('x="0"', 'x="4000000"')


def slide_with(shapes):
    return slide(RED_SHAPE + shapes.replace(">", f" {XMLNS}>", 1))


def hidden_on_the_master():
    parts, master = slide_parts(RED_SHAPE), "ppt/slideMasters/slideMaster1.xml"
    parts[master] = parts[master].replace(b"</p:spTree>", f"{HIDDEN_SHAPE}</p:spTree>".encode())
    return zipped(parts)


def hidden_slide():
    deck = pptx.Presentation()
    for colour in MAGENTA, RED:
        added = deck.slides.add_slide(deck.slide_layouts[0])
        added.shapes.title.text = "Title"
        background = added.background.fill
        background.solid()
        background.fore_color.rgb = RGBColor(*colour)
    deck.slides[0].element.set("show", "0")
    return written(deck)


def sheet_with(hide):
    def fill(book):
        first, second = book.add_worksheet(), book.add_worksheet()
        for sheet in first, second:
            sheet.write_column("B2", "abcde", filled(book, RED))
        hide(first, second, filled(book, MAGENTA))

    return workbook(fill)


def hide_sheet(first, second, magenta):
    first.write_column("A1", "abcde", magenta), second.activate(), first.hide()


def hide_row(first, _, magenta):
    first.write_row("A1", "abcde", magenta), first.set_row(0, options={"hidden": True})


def hide_columns(first, _, magenta):
    first.write_column("A1", "abcde", magenta), first.set_column(0, 0, options={"hidden": True})


def hidden_picture_on_a_sheet():
    def add_picture(first, *_):
        first.insert_image("C2", "a.png", {"image_data": io.BytesIO(swatch(MAGENTA))})

    return edited(
        sheet_with(add_picture),
        "xl/drawings/drawing1.xml",
        lambda xml: xml.replace(b"<xdr:cNvPr ", f"<xdr:cNvPr {HIDDEN} ".encode()),
    )


CASES = {
    "picture": lambda: word(blocks() + HIDDEN_PICTURE, MAGENTA_PICTURE),
    "picture in a header": lambda: with_header(HIDDEN_PICTURE, MAGENTA_PICTURE, blocks()),
    "picture in an imported document": lambda: word(
        '<w:altChunk r:id="c"/><w:p/>',
        {"c": ("aFChunk", "c.docx", word(blocks() + HIDDEN_PICTURE, MAGENTA_PICTURE))},
    ),
    "shape in a group": lambda: word(word_group()),
    "VML": lambda: word(
        blocks()
        + in_run(
            f'<w:pict><v:rect style="{FLOATING};visibility: hidden" fillcolor="#ff00ff"/></w:pict>'
        )
    ),
    "text": lambda: word(blocks() + blocks(MAGENTA_HEX).replace("<w:rPr>", "<w:rPr><w:vanish/>")),
    "picture in hidden text": lambda: word(
        blocks() + word_picture().replace("<w:r>", "<w:r><w:rPr><w:vanish/></w:rPr>"),
        MAGENTA_PICTURE,
    ),
    "text, by its style": lambda: with_hiding_style(
        "character", blocks(MAGENTA_HEX).replace("<w:rPr>", '<w:rPr><w:rStyle w:val="Note"/>')
    ),
    "picture, by its paragraph's style": lambda: with_hiding_style(
        "paragraph", word_picture().replace("<w:p>", '<w:p><w:pPr><w:pStyle w:val="Note"/></w:pPr>')
    ),
    "deleted text": lambda: word(
        blocks()
        + in_runs_wrapped(
            blocks(MAGENTA_HEX).replace("w:t>", "w:delText>"), f"<w:del {TRACKED}>", "</w:del>"
        )
    ),
    "deleted picture": lambda: word(
        blocks() + in_runs_wrapped(word_picture(), f"<w:del {TRACKED}>", "</w:del>"),
        MAGENTA_PICTURE,
    ),
    "moved text": lambda: word(
        blocks() + in_runs_wrapped(blocks(MAGENTA_HEX), f"<w:moveFrom {TRACKED}>", "</w:moveFrom>")
    ),
    "row": lambda: word(table(row(RED_HEX), row(MAGENTA_HEX, "<w:hidden/>"))),
    "row of hidden text": lambda: word(
        table(
            row(RED_HEX),
            row(MAGENTA_HEX, "", "<w:p><w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr></w:p>"),
        )
    ),
    "deleted row": lambda: word(table(row(RED_HEX), row(MAGENTA_HEX, f"<w:del {TRACKED}/>"))),
    "deleted table": lambda: word(blocks() + table(row(MAGENTA_HEX, f"<w:del {TRACKED}/>"))),
    "slide": hidden_slide,
    "shape on a slide": lambda: slide_with(HIDDEN_SHAPE),
    "shape on a master": hidden_on_the_master,
    "group on a slide": lambda: slide_with(
        f'<p:grpSp><p:nvGrpSpPr><p:cNvPr id="8" name="" {HIDDEN}/><p:cNvGrpSpPr/><p:nvPr/>'
        f"</p:nvGrpSpPr><p:grpSpPr/>{slide_shape(solid(MAGENTA_HEX))}</p:grpSp>"
    ),
    "table on a slide": lambda: slide_with(
        graphic_frame(
            f"{OPEN_XML}/drawingml/2006/table",
            '<a:tbl><a:tblGrid><a:gridCol w="3000000"/></a:tblGrid><a:tr h="900000"><a:tc>'
            f"<a:txBody><a:bodyPr/><a:p/></a:txBody><a:tcPr>{solid(MAGENTA_HEX)}</a:tcPr></a:tc>"
            "</a:tr></a:tbl>",
        ).replace('name="x"', f'name="x" {HIDDEN}')
    ),
    "sheet": lambda: sheet_with(hide_sheet),
    "row of a sheet": lambda: sheet_with(hide_row),
    "column of a sheet": lambda: sheet_with(hide_columns),
    "picture on a sheet": hidden_picture_on_a_sheet,
}


@pytest.mark.parametrize("case", CASES)
async def test_hidden(render, case):
    thumbnail = await render(CASES[case]())
    assert share_of(thumbnail, RED) > 0.01 and share_of(thumbnail, MAGENTA) == 0
    assert not thumbnail.incomplete


@pytest.mark.parametrize("case", CASES)
async def test_hidden_text_is_not_given(render, case):
    """Each line must lie on ink, and only the one visible paragraph of solid letters may come."""
    async with render.open(CASES[case]()) as document:
        image = opened((await document.page(1, format="png")).data).convert("RGB")
        lines = (await document.text(1))["lines"]
    assert sum(line["text"].count("█") for line in lines) in (0, 8)
    for left, top, width, height in (line["box"] for line in lines):
        edges = zip((left, top, left + width, top + height), image.size * 2, strict=True)
        assert (
            image.crop([share * side for share, side in edges]).convert("L").getextrema()[0] < 200
        )


async def test_what_is_switched_back_on_shows(render):
    shown = '<w:rPr><w:rStyle w:val="Note"/><w:vanish w:val="0"/>'
    thumbnail = await render(
        with_hiding_style("character", blocks(MAGENTA_HEX).replace("<w:rPr>", shown))
    )
    assert share_of(thumbnail, MAGENTA) > 0.01
