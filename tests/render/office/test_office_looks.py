"""Office files that the browser engine alone gets wrong. None may need LibreOffice."""

import io
import re
import struct

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from fixtures import SAMPLES
from fixtures.texts import zipped
from tests.support.documents import edited, excerpt_of, parts_of, written
from tests.support.office import (
    OPEN_XML,
    PREFIXES,
    RED_HEX,
    RED_PICTURE,
    SQUARE,
    STRETCH,
    TILE,
    XMLNS,
    blocks,
    filled,
    graphic_frame,
    in_run,
    inline,
    link,
    magenta_corners,
    phone_photo,
    row,
    slide,
    slide_shape,
    table,
    with_header,
    word,
    word_parts,
    word_picture,
    workbook,
)
from tests.support.pictures import (
    BLUE,
    MAGENTA,
    RED,
    WHITE,
    box_of,
    difference,
    share_of,
    swatch,
)

WORDS = in_run("<w:t>Words</w:t>")
VML_PICTURE = '<v:shape id="s" type="#_x0000_t75" style="{}"><v:imagedata r:id="i"/></v:shape>'
FLOATING = "position:absolute;margin-left:20pt;margin-top:20pt;width:200pt;height:200pt"
SMART_ART = {
    "data": (
        "diagramData",
        "diagrams/data1.xml",
        f'<dgm:dataModel {XMLNS}><dgm:ptLst/><dgm:extLst><a:ext uri="{PREFIXES["dsp"]}">'
        '<dsp:dataModelExt relId="art"/></a:ext></dgm:extLst></dgm:dataModel>',
    ),
    "art": (
        "diagramDrawing",
        "diagrams/drawing1.xml",
        f"<dsp:drawing {XMLNS}><dsp:spTree>"
        + slide_shape(f'<a:solidFill><a:srgbClr val="{RED_HEX}"/></a:solidFill>')
        .replace("<p:nvPr/>", "")
        .replace("<p:", "<dsp:")
        .replace("</p:", "</dsp:")
        + "</dsp:spTree></dsp:drawing>",
    ),
}
RED_HTML = f'<table width="100%"><tr><td style="background:#{RED_HEX};height:200px">Words</table>'
RED_MHT = (
    "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n"
    f"--b\nContent-Type: text/html\n\n{RED_HTML}\n--b--"
)


def picture_fill(mode):
    return f'<a:blipFill><a:blip r:embed="i"/>{mode}</a:blipFill>'


def word_shape(fill):
    return inline(
        "wps",
        f'<wps:wsp><wps:cNvSpPr/><wps:spPr>{SQUARE}<a:prstGeom prst="rect"/>{fill}</wps:spPr>'
        "<wps:bodyPr/></wps:wsp>",
    )


def footnote_zero(section=""):
    notes = f'<w:footnotes {XMLNS}><w:footnote w:id="0">{blocks()}</w:footnote></w:footnotes>'
    body = in_run('<w:t>Words</w:t></w:r><w:r><w:footnoteReference w:id="0"/>')
    return word(body, {"n": ("footnotes", "footnotes.xml", notes)}, section=section)


def imported(name, content):
    chunk = {"c": ("aFChunk", name, content)}
    return with_header(WORDS, {}, '<w:altChunk r:id="c"/><w:p/>', chunk)


def embedded_object(with_fallback):
    start = '<p:oleObj spid="_x0000_s1025" progId="Package"><p:embed/>'
    picture = (
        '<p:pic><p:nvPicPr><p:cNvPr id="0" name=""/><p:cNvPicPr/><p:nvPr/></p:nvPicPr><p:blipFill>'
        f'<a:blip r:embed="i"/>{STRETCH}</p:blipFill><p:spPr>{SQUARE}</p:spPr></p:pic>'
    )
    both = (
        f'<mc:AlternateContent><mc:Choice Requires="v">{start}</p:oleObj></mc:Choice>'
        f"<mc:Fallback>{start}{picture}</p:oleObj></mc:Fallback></mc:AlternateContent>"
    )
    uri = f"{OPEN_XML}/presentationml/2006/ole"
    if with_fallback:
        return slide(graphic_frame(uri, both), RED_PICTURE)
    vml = f'<xml {XMLNS}><v:shape id="_x0000_s1025"><v:imagedata o:relid="i"/></v:shape></xml>'
    package = slide(graphic_frame(uri, f"{start}</p:oleObj>"), {"v": ("vmlDrawing", "d.vml", vml)})
    link(parts := parts_of(package), "ppt/slides/d.vml", RED_PICTURE)
    return zipped(parts)


def control():
    picture = (
        '<p:pic><p:nvPicPr><p:cNvPr id="3" name=""/><p:cNvPicPr/><p:nvPr/></p:nvPicPr><p:blipFill>'
        f'<a:blip r:embed="i"/>{STRETCH}</p:blipFill><p:spPr>{SQUARE}</p:spPr></p:pic>'
    )
    controls = f"<p:controls {XMLNS}><p:control>{picture}</p:control></p:controls></p:cSld>"
    return edited(
        slide(slide_shape(""), RED_PICTURE),
        "ppt/slides/slide1.xml",
        lambda xml: xml.replace(b"</p:cSld>", controls.encode()),
    )


def bitmap_metafile():
    """A WMF that is one bitmap, and gives no size for its window."""
    bitmap = swatch(RED, format="BMP")[14:]
    record = struct.pack("<HI8h", 0x0B41, 0x00CC0020, 64, 64, 0, 0, 64, 64, 0, 0) + bitmap
    records = struct.pack("<I", len(record) // 2 + 2) + record + struct.pack("<IH", 3, 0)
    return struct.pack("<3HIHIH", 1, 9, 0x300, 9 + len(records) // 2, 0, 0, 0) + records


def textured_chart():
    deck, data = pptx.Presentation(), CategoryChartData()
    data.categories = ["a"]
    data.add_series("b", [1])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 4000000, 4000000, data)
    parts = parts_of(written(deck))
    [chart] = [name for name in parts if re.fullmatch(r"ppt/charts/chart\d+.xml", name)]
    fill = f"</c:chart><c:spPr {XMLNS}>{picture_fill(TILE)}</c:spPr>"
    parts[chart] = parts[chart].replace(b"</c:chart>", fill.encode())
    link(parts, chart, RED_PICTURE)
    return zipped(parts)


def sheet_picture(content, change=lambda xml: xml, heading=RED):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x"] * 4, heading and filled(book, heading))
        sheet.insert_image("A2", "a.png", {"image_data": io.BytesIO(content)})

    parts = parts_of(workbook(fill))
    parts["xl/drawings/drawing1.xml"] = change(parts["xl/drawings/drawing1.xml"])
    return zipped(parts)


def as_filled_shape(drawing):
    shape = (
        f'<xdr:sp {XMLNS}><xdr:nvSpPr><xdr:cNvPr id="2" name="x"/><xdr:cNvSpPr/></xdr:nvSpPr>'
        f'<xdr:spPr>{SQUARE}<a:prstGeom prst="ellipse"/>{picture_fill(TILE)}</xdr:spPr></xdr:sp>'
    )
    return re.sub(rb"<xdr:pic>.*</xdr:pic>", shape.replace('"i"', '"rId1"').encode(), drawing)


def filled_placeholder():
    deck, master = pptx.Presentation(), "ppt/slideMasters/slideMaster1.xml"
    deck.slides.add_slide(deck.slide_layouts[1]).shapes.title.text = "Title"
    parts, outline = parts_of(written(deck)), b"</a:prstGeom>"
    parts[master] = parts[master].replace(outline, outline + picture_fill(STRETCH).encode(), 1)
    link(parts, master, RED_PICTURE)
    return zipped(parts)


def wps_picture_in_cell():
    def fill(book):
        sheet = book.add_worksheet()
        sheet.set_row(0, 90)
        sheet.write_formula("A1", '=_xlfn.DISPIMG("ID_1",1)', value='=DISPIMG("ID_1",1)')

    pictures = f'<all {XMLNS}><p:pic><p:cNvPr name="ID_1"/><a:blip r:embed="i"/></p:pic></all>'
    link(
        parts := parts_of(workbook(fill)),
        "xl/workbook.xml",
        {"c": ("cellImage", "c.xml", pictures)},
    )
    link(parts, "xl/c.xml", RED_PICTURE)
    return zipped(parts)


def picture_in_cell(book):
    sheet = book.add_worksheet()
    sheet.set_row(1, 90), sheet.set_column(1, 1, 25)
    sheet.embed_image("B2", "a.png", {"image_data": io.BytesIO(swatch(RED))})


def hidden_columns(book):
    sheet = book.add_worksheet()
    sheet.set_column(0, 499, options={"hidden": True})
    for line in range(8):
        sheet.write_row(line, 0, range(500), filled(book, MAGENTA))
        sheet.write_row(line, 500, ["x"] * 3, filled(book, RED))


def red_rows(count=200):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C4", "x", filled(book, RED))
        sheet.write_column(4, 0, ["y"] * count)

    return workbook(fill)


def renamed(package, old, new):
    return zipped(
        {
            name.replace(old, new): data.replace(old.encode(), new.encode())
            for name, data in parts_of(package).items()
        }
    )


def in_utf16(package):
    def converted(xml):
        return re.sub(r"^<\?xml.*?>\s*", "", xml.decode()).encode("utf-16")

    parts = parts_of(package).items()
    return zipped(
        {n: converted(data) if n.endswith((".xml", ".rels")) else data for n, data in parts}
    )


def with_comments(package):
    comment = b"<!-- </sheetData> <w:sectPr/> -->"
    parts = parts_of(package).items()
    return zipped(
        {
            n: re.sub(rb"(<[A-Za-z][^>]*>)", rb"\1" + comment, data)
            if n.endswith((".xml", ".rels"))
            else data
            for n, data in parts
        }
    )


def escaped_picture_name():
    parts = word_parts(word_picture(), {"i": ("image", "media/my%20phot%C3%B6.png", b"")})
    del parts["word/media/my%20phot%C3%B6.png"]
    return zipped(parts | {"word/media/my photö.png": swatch(RED)})


CASES = {
    "footnote 0": footnote_zero,
    "footnote 0, in columns": lambda: footnote_zero('<w:cols w:num="2"/>'),
    "page colour": lambda: word(WORDS, before_body=f'<w:background w:color="{RED_HEX}"/>'),
    "page picture": lambda: word(
        WORDS,
        RED_PICTURE,
        before_body='<w:background><v:background><v:fill r:id="i" type="tile"/></v:background>'
        "</w:background>",
    ),
    "SmartArt in Word": lambda: word(inline("dgm", '<dgm:relIds r:dm="data"/>'), SMART_ART),
    "customXml block": lambda: word(f'<w:customXml w:element="x">{blocks()}</w:customXml>'),
    "customXml row": lambda: word(table(f"<w:customXml>{row(RED_HEX)}</w:customXml>")),
    "embedded direction": lambda: word(
        blocks()
        .replace("<w:r>", '<w:dir w:val="rtl"><w:bdo w:val="ltr"><w:r>')
        .replace("</w:r>", "</w:r></w:bdo></w:dir>")
    ),
    "imported HTML": lambda: imported("c.html", RED_HTML),
    "imported MHT": lambda: imported("c.mht", RED_MHT),
    "imported DOCX": lambda: imported("c.docx", word(blocks())),
    "VML group": lambda: word(
        in_run(
            f'<w:pict><v:group style="{FLOATING}" coordorigin="50,50" coordsize="100,100">'
            + VML_PICTURE.format("position:absolute;left:60;top:60;width:80;height:80")
            + "</v:group></w:pict>"
        ),
        RED_PICTURE,
    ),
    "inline VML group": lambda: word(
        in_run(
            '<w:pict><v:group style="width:200pt;height:200pt" coordsize="100,100">'
            + VML_PICTURE.format("position:absolute;width:80;height:80")
            + "</v:group></w:pict>"
        ),
        RED_PICTURE,
    ),
    "VML in a header": lambda: with_header(
        in_run(f"<w:pict>{VML_PICTURE.format('width:200pt;height:50pt')}</w:pict>"), RED_PICTURE
    ),
    "comment in a header's text": lambda: with_header(
        blocks().replace("<w:t>", "<w:t><!---->"), {}
    ),
    "CDATA in a header": lambda: with_header(re.sub("█+", r"<![CDATA[\g<0>]]>", blocks()), {}),
    "control on a slide": control,
    "VML watermark": lambda: with_header(
        in_run(
            "<w:pict>"
            + VML_PICTURE.format(
                "position:absolute;width:200pt;height:200pt;z-index:-9;mso-position-horizontal:center;"
                "mso-position-horizontal-relative:margin;mso-position-vertical:center;"
                "mso-position-vertical-relative:margin"
            )
            + "</w:pict>"
        ),
        RED_PICTURE,
    ),
    "VML picture fill": lambda: word(
        in_run(
            f'<w:pict><v:rect style="{FLOATING}"><v:fill r:id="i" type="frame"/></v:rect></w:pict>'
        ),
        RED_PICTURE,
    ),
    "Word shape's picture": lambda: word(word_shape(picture_fill(STRETCH)), RED_PICTURE),
    "Word shape's texture": lambda: word(word_shape(picture_fill(TILE)), RED_PICTURE),
    "slide shape's picture": lambda: slide(slide_shape(picture_fill(STRETCH)), RED_PICTURE),
    "slide shape's texture": lambda: slide(slide_shape(picture_fill(TILE)), RED_PICTURE),
    "slide shape's bare picture": lambda: slide(slide_shape(picture_fill("")), RED_PICTURE),
    "master shape's picture": lambda: slide(
        slide_shape(picture_fill(STRETCH)), RED_PICTURE, "ppt/slideMasters/slideMaster1.xml"
    ),
    "layout shape's texture": lambda: slide(
        slide_shape(picture_fill(TILE)), RED_PICTURE, "ppt/slideLayouts/slideLayout7.xml"
    ),
    "group's picture": lambda: slide(
        '<p:grpSp><p:nvGrpSpPr><p:cNvPr id="8" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>'
        f"<p:grpSpPr>{picture_fill(STRETCH)}</p:grpSpPr>{slide_shape('<a:grpFill/>')}</p:grpSp>",
        RED_PICTURE,
    ),
    "master placeholder's picture": filled_placeholder,
    "sheet shape's picture": lambda: sheet_picture(swatch(RED), as_filled_shape, heading=None),
    "picture in a group's text box": lambda: word(
        in_run(
            f'<w:pict><v:group style="{FLOATING}" coordsize="100,100"><v:rect style="'
            'position:absolute;left:5;top:5;width:90;height:90"><v:textbox><w:txbxContent>'
            + in_run(f"<w:pict>{VML_PICTURE.format('width:150pt;height:150pt')}</w:pict>")
            + "</w:txbxContent></v:textbox></v:rect></v:group></w:pict>"
        ),
        RED_PICTURE,
    ),
    "v:image in a header": lambda: with_header(
        in_run(f'<w:pict><v:image style="{FLOATING}"><v:imagedata r:id="i"/></v:image></w:pict>'),
        RED_PICTURE,
    ),
    "picture in a WPS cell": wps_picture_in_cell,
    "chart's texture": textured_chart,
    "object in Word": lambda: word(
        in_run(f"<w:object>{VML_PICTURE.format('width:200pt;height:200pt')}</w:object>"),
        RED_PICTURE,
    ),
    "object on a slide": lambda: embedded_object(with_fallback=True),
    "object on a 2007 slide": lambda: embedded_object(with_fallback=False),
    "bitmap in a WMF": lambda: word(word_picture(), {"i": ("image", "i.wmf", bitmap_metafile())}),
    "cropped to a circle": lambda: word(
        word_picture("ellipse"), {"i": ("image", "i.png", magenta_corners())}
    ),
    "cropped to a circle, on a sheet": lambda: sheet_picture(
        magenta_corners(), lambda xml: xml.replace(b'prst="rect"', b'prst="ellipse"')
    ),
    "escaped picture name": escaped_picture_name,
    "picture in a cell": lambda: workbook(picture_in_cell),
    "hidden columns": lambda: workbook(hidden_columns),
}


@pytest.mark.parametrize("case", CASES)
async def test_what_should_show_does_and_nothing_else(renderer, case):
    thumbnail = await renderer.render(CASES[case]())
    assert share_of(thumbnail, RED) > 0.01 and share_of(thumbnail, MAGENTA) == 0
    assert not thumbnail.incomplete


async def test_smart_art_with_no_saved_shapes_is_incomplete(renderer):
    diagram = graphic_frame(PREFIXES["dgm"], '<dgm:relIds r:dm="data"/>')
    shape = slide_shape(f'<a:solidFill><a:srgbClr val="{RED_HEX}"/></a:solidFill>')
    shapes = f"<p:grpSp><p:grpSpPr/>{shape}{diagram}</p:grpSp>"
    assert (await renderer.render(slide(shapes, {"data": SMART_ART["data"]}))).incomplete


async def test_text_of_a_figure_that_is_rendered_alone_is_reported_as_missing(renderer):
    def with_text(drawing):
        text = b"<xdr:txBody><a:bodyPr/><a:p><a:r><a:t>Words</a:t></a:r></a:p></xdr:txBody>"
        return as_filled_shape(drawing).replace(b"</xdr:sp>", text + b"</xdr:sp>")

    for content, lacks_text in [
        (CASES["SmartArt in Word"](), True),
        (sheet_picture(swatch(RED), with_text), True),
        (sheet_picture(swatch(RED), as_filled_shape), False),
    ]:
        async with renderer.open(content) as document:
            assert ("incomplete" in await document.text(1)) == lacks_text


async def test_figure_that_is_rendered_alone_has_no_white_ground(renderer):
    art = SMART_ART["art"]
    links = SMART_ART | {"art": (*art[:2], art[2].replace('"rect"', '"ellipse"'))}
    page = '<w:background w:color="1E3CDC"/>'
    content = word(inline("dgm", '<dgm:relIds r:dm="data"/>'), links, before_body=page)
    thumbnail = await renderer.render(content)
    assert share_of(thumbnail, RED) > 0.01 and share_of(thumbnail, WHITE) == 0


async def test_metafile_with_records_that_the_engine_skips(with_libreoffice):
    def record(kind, layout, *fields):
        body = struct.pack(f"<H{layout}", kind, *fields)
        return struct.pack("<I", len(body) // 2 + 2) + body

    window, brush = record(0x20C, "2h", 100, 100), record(0x2FC, "H4BH", 0, *RED, 0, 0)
    rounded_box = record(0x61C, "6h", 20, 20, 100, 100, 0, 0)
    records = window + brush + record(0x12D, "H", 0) + rounded_box + record(0, "")
    wmf = struct.pack("<3HIHIH", 1, 9, 0x300, 9 + len(records) // 2, 1, 9, 0) + records
    content = word(WORDS + word_picture(), {"i": ("image", "i.wmf", wmf)})
    assert share_of(await with_libreoffice.render(content), RED) > 0.01


async def test_chart_has_the_defaults_of_the_program_that_saved_it(renderer):
    """Excel 2007, which XlsxWriter claims to be, shows an axis unless it is marked as deleted."""
    plain = (SAMPLES / "budget.xlsx").read_bytes()
    stated = b'</c:scaling><c:delete val="0"/>'
    chart = "xl/charts/chart1.xml"
    marked = edited(plain, chart, lambda xml: xml.replace(b"</c:scaling>", stated))
    assert difference(await renderer.render(plain), await renderer.render(marked)) < 0.1


async def test_smart_art_text_is_upright_in_a_turned_shape(renderer):
    box = '<a:off x="0" y="1000000"/><a:ext cx="6000000" cy="1000000"/>'
    text = (
        f'<dsp:txBody><a:bodyPr/><a:p><a:r><a:rPr sz="3200"><a:solidFill>'
        f'<a:srgbClr val="{RED_HEX}"/></a:solidFill></a:rPr>'
        f"<a:t>{'█ ' * 9}</a:t></a:r></a:p></dsp:txBody>"
    )
    shape = (
        '<dsp:sp><dsp:nvSpPr><dsp:cNvPr id="0" name=""/><dsp:cNvSpPr/></dsp:nvSpPr><dsp:spPr>'
        '<a:xfrm rot="5400000"><a:off x="2500000" y="-1500000"/><a:ext cx="1000000" cy="6000000"/>'
        f'</a:xfrm><a:prstGeom prst="rect"/></dsp:spPr>{text}'
        f'<dsp:txXfrm rot="-5400000">{box}</dsp:txXfrm></dsp:sp>'
    )
    art = f"<dsp:drawing {XMLNS}><dsp:spTree>{shape}</dsp:spTree></dsp:drawing>"
    diagram = graphic_frame(PREFIXES["dgm"], '<dgm:relIds r:dm="data"/>')
    deck = slide(diagram, SMART_ART | {"art": (*SMART_ART["art"][:2], art)})
    left, top, right, bottom = box_of(await renderer.render(deck), RED)
    assert right - left > 4 * (bottom - top)


async def test_what_was_inserted_into_an_equation_shows(renderer):
    def equation(content):
        namespace = f"{OPEN_XML}/officeDocument/2006/math"
        return word(f'<w:p><m:oMath xmlns:m="{namespace}"><m:r>{content}</m:r></m:oMath></w:p>')

    plain = "<m:t>a+b+c</m:t>"
    tracked = await renderer.render(equation(f'<w:ins w:id="1">{plain}</w:ins>'))
    assert tracked.data == (await renderer.render(equation(plain))).data


async def test_frame_in_a_header_stands_where_it_says(renderer):
    frame = '<w:framePr w:w="9000" w:vAnchor="page" w:hAnchor="page" w:x="1000" w:y="12000"/>'
    thumbnail = await renderer.render(with_header(blocks(properties=frame), {}))
    assert box_of(thumbnail, RED)[1] > 0.7 * thumbnail.height


async def test_apple_pages_frame_in_the_defaults_is_ignored(renderer):
    plain = word(blocks())
    frame = b'<w:pPr><w:framePr w:w="0" w:h="0" w:hRule="exact" w:xAlign="left" w:y="0"/>'
    export = edited(plain, "word/styles.xml", lambda xml: xml.replace(b"<w:pPr>", frame, 1))
    assert difference(await renderer.render(export), await renderer.render(plain)) < 0.1


@pytest.mark.parametrize("size", [(200, 200), (2400, 2400)])
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
async def test_office_ignores_a_photos_turn(renderer, size, format):
    photo = {"i": ("image", f"i.{format.lower()}", phone_photo(size, format))}
    thumbnail = await renderer.render(word(word_picture(), photo))
    assert box_of(thumbnail, RED)[3] <= box_of(thumbnail, BLUE)[1] + 2


@pytest.mark.parametrize(
    "variant",
    [
        in_utf16,
        with_comments,
        lambda package: renamed(package, "</sheetData>", "</sheetData \n>"),
        lambda package: renamed(package, "xl/", "book/"),
        lambda package: renamed(package, "xl/", ""),
        lambda package: renamed(
            renamed(package, "styles.xml", "looks.xml"), "sharedStrings.xml", "words.xml"
        ),
    ],
    ids=["UTF-16", "comments", "spaced end tag", "other folder", "no folder", "other names"],
)
async def test_any_legal_xml_gives_the_same_image(renderer, variant):
    long = word(blocks() + WORDS * 400, section='<w:cols w:num="2"/>')
    for package in red_rows(), long, (SAMPLES / "plan.pptx").read_bytes():
        if (changed := variant(package)) != zipped(parts_of(package)):
            assert difference(await renderer.render(changed), await renderer.render(package)) < 0.1


async def test_right_to_left_bullets_stand_on_the_right(renderer):
    bullet = f'<a:buClr><a:srgbClr val="{RED_HEX}"/></a:buClr><a:buChar char="█"/>'
    text = (
        '<p:txBody><a:bodyPr/><a:lstStyle><a:lvl1pPr marL="600000" indent="-600000" rtl="1">'
        f'{bullet}</a:lvl1pPr></a:lstStyle><a:p><a:r><a:rPr sz="4000">'
        '<a:solidFill><a:srgbClr val="1E3CDC"/></a:solidFill>'
        "</a:rPr><a:t>ש███ם</a:t></a:r></a:p></p:txBody>"
    )
    numbering = (
        f'<w:numbering {XMLNS}><w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0">'
        '<w:numFmt w:val="bullet"/><w:lvlText w:val="█"/><w:lvlJc w:val="left"/>'
        '<w:pPr><w:ind w:left="1440" w:hanging="1080"/></w:pPr>'
        f'<w:rPr><w:color w:val="{RED_HEX}"/><w:sz w:val="96"/></w:rPr></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num></w:numbering>'
    )
    item = blocks("1E3CDC", '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr><w:bidi/>')
    for package in (
        slide(slide_shape("", text)),
        zipped(word_parts(item) | {"word/numbering.xml": numbering}),
    ):
        thumbnail = await renderer.render(package)
        assert box_of(thumbnail, RED)[0] >= box_of(thumbnail, BLUE)[2]


async def test_number_too_wide_never_shows_as_a_smaller_one(renderer):
    def sheet_of(value):
        def fill(book):
            look = book.add_format({"num_format": "#,##0.00", "align": "right"})
            sheet = book.add_worksheet()
            for line in range(10):
                sheet.write_row(line, 0, ["x", value, "x"], look)

        return workbook(fill)

    wide, wider, tail = [
        await renderer.render(sheet_of(number)) for number in (987654321.25, 1e11, 54321.25)
    ]
    assert wide.webp == wider.webp and difference(wide, tail) > 1


def test_hidden_rows_are_cut():
    def book_with(hidden):
        def fill(book):
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, range(hidden + 5))
            for line in range(2, hidden + 2):
                sheet.set_row(line, options={"hidden": True})

        return workbook(fill)

    assert len(excerpt_of(book_with(20_000))) < 1.2 * len(excerpt_of(book_with(2000)))
