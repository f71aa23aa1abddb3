"""Small Office packages, written out by hand. What must show is red; what must not is magenta."""

import io

import docx
import pptx
import xlsxwriter
from PIL import Image

from fixtures.pictures import saved
from fixtures.texts import zipped

from .documents import parts_of, written
from .pictures import BLUE, MAGENTA, RED, swatch

OPEN_XML = "http://schemas.openxmlformats.org"
LINKS = f"{OPEN_XML}/officeDocument/2006/relationships"
PREFIXES = {
    "w": f"{OPEN_XML}/wordprocessingml/2006/main",
    "r": LINKS,
    "a": f"{OPEN_XML}/drawingml/2006/main",
    "p": f"{OPEN_XML}/presentationml/2006/main",
    "wp": f"{OPEN_XML}/drawingml/2006/wordprocessingDrawing",
    "pic": f"{OPEN_XML}/drawingml/2006/picture",
    "c": f"{OPEN_XML}/drawingml/2006/chart",
    "dgm": f"{OPEN_XML}/drawingml/2006/diagram",
    "mc": f"{OPEN_XML}/markup-compatibility/2006",
    "dsp": "http://schemas.microsoft.com/office/drawing/2008/diagram",
    "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    "wpg": "http://schemas.microsoft.com/office/word/2010/wordprocessingGroup",
    "v": "urn:schemas-microsoft-com:vml",
    "o": "urn:schemas-microsoft-com:office:office",
}
XMLNS = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in PREFIXES.items())
RED_HEX, MAGENTA_HEX = ("{:02X}{:02X}{:02X}".format(*colour) for colour in (RED, MAGENTA))
SQUARE = '<a:xfrm><a:off x="0" y="0"/><a:ext cx="3000000" cy="3000000"/></a:xfrm>'
STRETCH, TILE = "<a:stretch><a:fillRect/></a:stretch>", '<a:tile sx="100000" sy="100000"/>'
RED_PICTURE = {"i": ("image", "media/i.png", swatch(RED))}


def link(parts, source, links):
    """Add parts beside `source`, given as {id: (kind of link, name, content)}."""
    folder, _, name = source.rpartition("/")
    listing = f"{folder}/_rels/{name}.rels"
    empty = f'<Relationships xmlns="{OPEN_XML}/package/2006/relationships"></Relationships>'
    for id, (kind, target, content) in links.items():
        parts[f"{folder}/{target}"] = content
        entry = f'<Relationship Id="{id}" Type="{LINKS}/{kind}" Target="{target}"/></Relationships>'
        before = parts.get(listing, empty.encode())
        parts[listing] = before.replace(b"</Relationships>", entry.encode())


def word_parts(body, links=None, *, section="", before_body=""):
    parts = parts_of(written(docx.Document()))
    parts["word/document.xml"] = (
        f"<w:document {XMLNS}>{before_body}<w:body>{body}<w:sectPr>{section}"
        '<w:pgSz w:w="12240" w:h="15840"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" '
        'w:left="1440" w:header="720" w:footer="720"/></w:sectPr></w:body></w:document>'
    ).encode()
    parts["word/settings.xml"] = (
        f"<w:settings {XMLNS}><w:displayBackgroundShape/></w:settings>".encode()
    )
    link(parts, "word/document.xml", links or {})
    return parts


def word(*arguments, **options):
    return zipped(word_parts(*arguments, **options))


def with_header(content, links, body="<w:p><w:r><w:t>Words</w:t></w:r></w:p>", more_links=None):
    header = {"h": ("header", "header1.xml", f"<w:hdr {XMLNS}>{content}</w:hdr>")} | (
        more_links or {}
    )
    parts = word_parts(body, header, section='<w:headerReference w:type="default" r:id="h"/>')
    link(parts, "word/header1.xml", links)
    return zipped(parts)


def blocks(colour=RED_HEX, properties=""):
    """A paragraph of large solid letters."""
    look = f'<w:rPr><w:color w:val="{colour}"/><w:sz w:val="96"/></w:rPr>'
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r>{look}<w:t>{'█' * 8}</w:t></w:r></w:p>"


def in_run(content):
    return f"<w:p><w:r>{content}</w:r></w:p>"


SENTENCE = "The orchard survey counted pears, plums and quinces along the north wall. "
WORDS = in_run("<w:t>Words</w:t>")
MARK = in_run("<w:lastRenderedPageBreak/><w:t>Next page</w:t>")
SECTION_END = '<w:p><w:pPr><w:sectPr><w:pgSz w:w="12240" w:h="15840"/></w:sectPr></w:pPr></w:p>'
BREAK_BEFORE = "<w:p><w:pPr><w:pageBreakBefore/></w:pPr></w:p>"


def inline(kind, content, properties=""):
    return in_run(
        '<w:drawing><wp:inline><wp:extent cx="3000000" cy="3000000"/>'
        f'<wp:docPr id="1" name="x" {properties}/><a:graphic><a:graphicData uri="{PREFIXES[kind]}">'
        f"{content}</a:graphicData></a:graphic></wp:inline></w:drawing>"
    )


def word_picture(shape="rect", properties=""):
    return inline(
        "pic",
        '<pic:pic><pic:nvPicPr><pic:cNvPr id="1" name="x"/><pic:cNvPicPr/></pic:nvPicPr>'
        f'<pic:blipFill><a:blip r:embed="i"/>{STRETCH}</pic:blipFill>'
        f'<pic:spPr>{SQUARE}<a:prstGeom prst="{shape}"/></pic:spPr></pic:pic>',
        properties,
    )


def row(fill, properties="", content="<w:p/>"):
    return (
        f'<w:tr><w:trPr><w:trHeight w:val="1500"/>{properties}</w:trPr><w:tc><w:tcPr>'
        f'<w:tcW w:w="8000" w:type="dxa"/><w:shd w:val="clear" w:fill="{fill}"/></w:tcPr>'
        f"{content}</w:tc></w:tr>"
    )


def table(*rows):
    return f'<w:tbl><w:tblGrid><w:gridCol w:w="8000"/></w:tblGrid>{"".join(rows)}</w:tbl><w:p/>'


def slide_parts(shapes, links=None, part="ppt/slides/slide1.xml"):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    parts = parts_of(written(deck))
    first, _, rest = shapes.partition(">")
    shapes = f"{first} {XMLNS}>{rest}</p:spTree>"
    parts[part] = parts[part].replace(b"</p:spTree>", shapes.encode())
    link(parts, part, links or {})
    return parts


def slide(*arguments, **options):
    return zipped(slide_parts(*arguments, **options))


def slide_shape(fill, text="", properties=""):
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="9" name="x" {properties}/><p:cNvSpPr/><p:nvPr/></p:nvSpPr>'
        f'<p:spPr>{SQUARE}<a:prstGeom prst="rect"/>{fill}</p:spPr>{text}</p:sp>'
    )


def graphic_frame(uri, content):
    return (
        '<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="9" name="x"/><p:cNvGraphicFramePr/>'
        f"<p:nvPr/></p:nvGraphicFramePr>{SQUARE.replace('a:xfrm', 'p:xfrm')}<a:graphic>"
        f'<a:graphicData uri="{uri}">{content}</a:graphicData></a:graphic></p:graphicFrame>'
    )


def workbook(fill):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        fill(book)
    return buffer.getvalue()


def filled(book, colour, **more):
    return book.add_format({"bg_color": "#{:02x}{:02x}{:02x}".format(*colour), **more})


def magenta_corners():
    image = Image.new("RGB", (100, 100), RED)
    for corner in (0, 0), (90, 0), (0, 90), (90, 90):
        image.paste(MAGENTA, (*corner, corner[0] + 10, corner[1] + 10))
    return saved(image, "PNG")


def phone_photo(size=(200, 200), format="JPEG"):
    """Stored with red above blue, and tagged to be turned a quarter."""
    image = Image.new("RGB", size, RED)
    image.paste(BLUE, (0, size[1] // 2, *size))
    (exif := Image.Exif())[0x0112] = 6
    return saved(image, format, exif=exif.tobytes())
