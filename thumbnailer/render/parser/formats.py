"""The table of formats. The first row whose test accepts the content wins."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .document import BrowserPlan, Document, Picture
from .images import carried, pillow, svg, vips
from .office import docx, pptx, xlsx
from .office.package import main_part_kind
from .pages import archive, table, text
from .unsupported import refusal_for

Test = Callable[[Document], bool]


@dataclass(frozen=True)
class Format:
    name: str
    label: str
    accepts: Test
    read: Callable[[Document], Picture | BrowserPlan]


def starts(pattern: bytes) -> Test:
    signature = re.compile(pattern, re.DOTALL)
    return lambda document: bool(signature.match(document.head))


def branded(*brands: bytes) -> Test:
    def accepts(document: Document) -> bool:
        box = document.head[4 : min(int.from_bytes(document.head[:4]), 256)]
        return box.startswith(b"ftyp") and any(brand in box for brand in brands)

    return accepts


is_zip = starts(rb"PK(\x03\x04|\x05\x06|\x07\x08|00PK)")


def office(kind: str) -> Test:
    return lambda document: is_zip(document) and main_part_kind(document) == kind


def declares(media_type: str) -> Test:
    return lambda document: is_zip(document) and carried.media_type(document).startswith(media_type)


def is_plain_zip(document: Document) -> bool:
    return is_zip(document) and main_part_kind(document) is None


def is_tga(document: Document) -> bool:
    if not re.match(rb".[\x00\x01][\x01-\x03\x09-\x0b]", document.head, re.DOTALL):
        return False
    document.file.seek(max(0, document.file.seek(0, 2) - 18))
    return document.file.read().startswith(b"TRUEVISION") or document.extension == ".tga"


def is_text(document: Document) -> bool:
    # These are text inside, but their source is no picture of them.
    return not document.head.startswith((b"{\\rtf", b"%!PS")) and document.text is not None


def is_table(document: Document) -> bool:
    return is_text(document) and table.is_table(document)


def read_pdf(_: Document) -> BrowserPlan:
    return BrowserPlan("pdf")


FORMATS = (
    Format("jpeg", "JPEG image", starts(rb"\xff\xd8\xff"), vips.read_jpeg),
    Format("png", "PNG image", starts(rb"\x89PNG\r\n"), vips.reader("pngload")),
    Format("gif", "GIF image", starts(rb"GIF8[79]a"), vips.reader("gifload")),
    Format("webp", "WebP image", starts(rb"RIFF....WEBP"), vips.reader("webpload")),
    Format("tiff", "TIFF image", starts(rb"II[*+]\0|MM\0[*+]"), pillow.read_tiff),
    Format("avif", "AVIF image", branded(b"avif", b"avis"), pillow.read_avif),
    Format("heic", "HEIC image", branded(b"hei", b"hev", b"mif1", b"msf1"), pillow.reader("HEIF")),
    Format("bmp", "BMP image", starts(rb"BM.{12}[\x0c(48@l|]\0\0\0"), pillow.reader("BMP")),
    Format("ico", "icon", starts(rb"\0\0\x01\0[^\0]\0"), pillow.reader("ICO")),
    Format("psd", "Photoshop image", starts(rb"8BPS\0"), pillow.reader("PSD")),
    Format(
        "jp2", "JPEG 2000 image", starts(rb"\0\0\0\x0cjP  |\xffO\xffQ"), pillow.reader("JPEG2000")
    ),
    Format("docx", "Word document", office("docx"), docx.read),
    Format("pptx", "presentation", office("pptx"), pptx.read),
    Format("xlsx", "workbook", office("xlsx"), xlsx.read),
    Format("odf", "OpenDocument file", declares("application/vnd.oasis."), carried.read_odf),
    Format("epub", "EPUB book", declares("application/epub+zip"), carried.read_epub),
    Format("zip", "ZIP archive", is_plain_zip, archive.read),
    # Readers accept a little junk before the signature, and mail gateways add some.
    Format("pdf", "PDF", starts(rb"%PDF-|.{1,1024}%PDF-\d\.\d\s.{0,999}\d \d+ obj"), read_pdf),
    Format("tga", "TGA image", is_tga, pillow.reader("TGA")),
    Format("svg", "SVG image", svg.is_svg, svg.read),
    Format("csv", "table", is_table, table.read),
    Format("text", "text file", is_text, text.read),
)


def identify(document: Document) -> Format:
    for candidate in FORMATS:
        if candidate.accepts(document):
            return candidate
    raise refusal_for(document, main_part_kind(document) if is_zip(document) else None)
