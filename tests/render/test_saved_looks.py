"""What LibreOffice converts keeps the text that was saved, and the colours of its theme."""

import io

import olefile
import pytest

from fixtures.legacy import converted
from fixtures.texts import zipped
from tests.support.office import LINKS, OPEN_XML, PREFIXES, RED_HEX, link
from tests.support.opendocument import ODF, XMLNS, flat
from tests.support.pictures import BLUE, RED, difference, share_of

DAY_FIRST = (
    f'<number:date-style xmlns:number="{ODF}:datastyle:1.0" style:name="d" '
    'number:automatic-order="true"><number:day number:style="long"/><number:text>.</number:text>'
    '<number:month number:style="long"/><number:text>.</number:text>'
    '<number:year number:style="long"/></number:date-style>'
    '<style:style style:name="c" style:family="table-cell" style:data-style-name="d"/>'
)
VISIO = f'xmlns="http://schemas.microsoft.com/office/visio/2012/main" xmlns:r="{LINKS}"'
VISIO_LINKS = "http://schemas.microsoft.com/visio/2010/relationships"


@pytest.fixture(scope="module")
def renderer(with_libreoffice):
    return with_libreoffice


def rtf(content):
    return rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\f0\fs96 %s\par}" % content


def rtf_field(instruction, saved):
    return rb"{\field{\*\fldinst {\ltrch %s }}{\fldrslt %s}}" % (instruction, saved)


def paragraph(content):
    return f'<text:p text:style-name="red">{content}</text:p>'


def one_cell(attributes, text, kind="text"):
    table = (
        "<table:table><table:table-column/><table:table-row>"
        f"<table:table-cell {attributes}>{paragraph(text)}</table:table-cell>"
        "</table:table-row></table:table>"
    )
    styles = f"<office:automatic-styles>{DAY_FIRST}</office:automatic-styles><office:body>"
    return flat(table, kind=kind).replace(b"<office:body>", styles.encode())


def zipped_text(body):
    media_type = "application/vnd.oasis.opendocument.text"
    entry = '<m:file-entry m:full-path="{}" m:media-type="{}"/>'
    entries = entry.format("/", media_type) + entry.format("content.xml", "text/xml")
    return zipped(
        {
            "mimetype": media_type,
            "META-INF/manifest.xml": f'<m:manifest xmlns:m="{ODF}:manifest:1.0">{entries}'
            "</m:manifest>",
            "content.xml": f"<office:document-content {XMLNS}><office:body><office:text>{body}"
            "</office:text></office:body></office:document-content>",
        }
    )


async def assert_alike(renderer, first, second):
    assert difference(await renderer.render(first), await renderer.render(second)) < 0.12


async def test_rtf_fields_show_their_saved_text(renderer):
    fields = rtf_field(rb"FILENAME \\p", b"pears.rtf") + rtf_field(b"DATE", b" 4.12.2003")
    await assert_alike(renderer, rtf(fields), rtf(b"pears.rtf 4.12.2003"))


async def test_a_docs_file_name_field_shows_its_saved_text(renderer):
    """LibreOffice saves the field with the name of the file that it read."""
    document = converted(rtf(rtf_field(b"FILENAME", b"a.rtf")), "rtf", "doc")
    text = olefile.OleFileIO(io.BytesIO(document)).openstream("WordDocument").read()
    assert "FILENAME".encode("utf-16-le") in text
    await assert_alike(renderer, document, converted(rtf(b"a.rtf"), "rtf", "doc"))


async def test_opendocument_fields_show_their_saved_text(renderer):
    fields = (
        '<text:file-name text:display="full">pears.odt</text:file-name> '
        '<text:date text:date-value="2003-12-04">4.12.2003</text:date>'
    )
    twins = (zipped_text(paragraph(content)) for content in (fields, "pears.odt 4.12.2003"))
    await assert_alike(renderer, *twins)


async def test_a_number_in_a_text_table_keeps_its_decimal_comma(renderer):
    value = 'table:style-name="c" office:value-type="float" office:value="1234.5"'
    await assert_alike(renderer, one_cell(value, "1.234,50"), one_cell("", "1.234,50"))


async def test_a_sheets_date_keeps_its_order(renderer):
    value = 'table:style-name="c" office:value-type="date" office:date-value="2003-11-28"'
    sheet = one_cell(value, "28.11.2003", "spreadsheet")
    fixed = sheet.replace(b'number:automatic-order="true"', b"")
    assert (await renderer.render(sheet)).webp == (await renderer.render(fixed)).webp


def cells(**values):
    return "".join(f'<Cell N="{name}" V="{value}"/>' for name, value in values.items())


def themed_drawing():
    """One square follows the page's second variant, which is red. The other is blue of its own."""

    def square(id, own=""):
        corners = [("MoveTo", 0, 0), *(("LineTo", *at) for at in [(2, 0), (2, 2), (0, 2), (0, 0)])]
        rows = "".join(
            f'<Row T="{kind}" IX="{index}">{cells(X=x, Y=y)}</Row>'
            for index, (kind, x, y) in enumerate(corners, 1)
        )
        place = cells(PinX=id * 3 - 2, PinY=1, Width=2, Height=2, LocPinX=0, LocPinY=0)
        return (
            f'<Shape ID="{id}" Type="Shape" FillStyle="1">{place}{own}'
            f'<Section N="Geometry" IX="0">{rows}</Section></Shape>'
        )

    variants = "".join(
        f'<v:variationClrScheme><v:varColor1><a:srgbClr val="{colour}"/></v:varColor1>'
        "</v:variationClrScheme>"
        for colour in ("00AA00", RED_HEX)
    )
    theme = (
        f'<a:theme xmlns:a="{PREFIXES["a"]}" xmlns:v="http://schemas.microsoft.com/office/visio/'
        f'2012/theme"><a:themeElements><a:clrScheme><a:extLst><a:ext>{variants}</a:ext></a:extLst>'
        '</a:clrScheme><a:fmtScheme><a:fillStyleLst><a:solidFill><a:schemeClr val="phClr"/>'
        "</a:solidFill></a:fillStyleLst></a:fmtScheme></a:themeElements></a:theme>"
    )
    style = cells(
        FillForegnd="Themed", FillPattern="Themed", QuickStyleFillColor=100, QuickStyleFillMatrix=1
    )
    page = cells(PageWidth=7, PageHeight=4, ColorSchemeIndex=33, VariationColorIndex=1)
    pages = (
        f'<Pages {VISIO}><Page ID="0"><PageSheet>{page}</PageSheet><Rel r:id="p"/></Page></Pages>'
    )
    blue = cells(FillForegnd="#{:02x}{:02x}{:02x}".format(*BLUE))
    shapes = f"<PageContents {VISIO}><Shapes>{square(1)}{square(2, blue)}</Shapes></PageContents>"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{OPEN_XML}/package/2006/content-types"><Override '
        'PartName="/visio/document.xml" ContentType="application/vnd.ms-visio.drawing.main+xml"/>'
        "</Types>",
        "_rels/.rels": f'<Relationships xmlns="{OPEN_XML}/package/2006/relationships">'
        f'<Relationship Id="d" Type="{VISIO_LINKS}/document" Target="visio/document.xml"/>'
        "</Relationships>",
        "visio/document.xml": f'<VisioDocument {VISIO}><StyleSheets><StyleSheet ID="1">{style}'
        "</StyleSheet></StyleSheets></VisioDocument>",
    }
    onward = {"t": ("theme", "theme/theme1.xml", theme), "p": ("pages", "pages/pages.xml", pages)}
    link(parts, "visio/document.xml", onward)
    link(parts, "visio/pages/pages.xml", {"p": ("page", "page1.xml", shapes)})
    for listing in "visio/_rels/document.xml.rels", "visio/pages/_rels/pages.xml.rels":
        parts[listing] = parts[listing].replace(
            f"{LINKS}/page".encode(), f"{VISIO_LINKS}/page".encode()
        )
    return zipped(parts)


async def test_a_visio_shape_has_its_themes_fill_unless_it_states_its_own(renderer):
    thumbnail = await renderer.render(themed_drawing())
    assert share_of(thumbnail, RED) > 0.1 and share_of(thumbnail, BLUE) > 0.1
