"""Every format that we recognise. Within a stage of detection, the earlier row wins."""

from .row import Format
from .signs import Asks, InOle, InZip, MediaType, Sign, Stage, Starts, XmlRoot


def _brand(pattern: bytes) -> Sign:
    """An ISO media file that lists this brand."""
    return Starts(rb"....ftyp(?:....){0,14}?(?:%s)" % pattern)


def _package(main_type: bytes, usual_part: str | None = None) -> list[Sign]:
    """An Open Packaging Conventions file, by its main part's content type or usual name."""
    types = "[Content_Types].xml"
    return [*([InZip((types, usual_part))] if usual_part else []), InZip((types,), main_type)]


def _declares(media_type: bytes) -> Sign:
    return InZip(("mimetype",), rb"^\s*" + media_type)


_ROWS = [
    Format("jpeg", "JPEG image", "image", [Starts(rb"\xff\xd8\xff")]),
    Format("png", "PNG image", "image", [Starts(rb"\x89PNG\r\n")]),
    Format("gif", "GIF image", "image", [Starts(rb"GIF8[79]a")]),
    Format("webp", "WebP image", "image", [Starts(rb"RIFF....WEBP")]),
    Format("tiff", "TIFF image", "image", [Starts(rb"II[*+]\0|MM\0[*+]")]),
    Format("avif", "AVIF image", "image", [_brand(rb"avi[fs]")]),
    Format("heic", "HEIC image", "image", [_brand(rb"he[iv].|m[is]f1")]),
    Format("bmp", "BMP image", "image", [Starts(rb"BM.{12}[\x0c(48@l|]\0\0\0")]),
    Format("ico", "icon", "image", [Starts(rb"\0\0\x01\0[^\0]\0")]),
    Format("psd", "Photoshop image", "image", [Starts(rb"8BPS\0")]),
    Format("jp2", "JPEG 2000 image", "image", [Starts(rb"\0\0\0\x0cjP  |\xffO\xffQ")]),
    Format("svg", "SVG image", "image", [XmlRoot(r"(\{.*\})?svg")], engine="chromium", version=2),
    Format(
        "pdf",
        "PDF",
        "pdf",
        [Starts(rb"%PDF-.{0,999}?\d\s+\d+\s+obj"), Asks(Stage.SEARCH)],
        engine="chromium",
        warm_ups=2,
    ),
    Format(
        "emf",
        "metafile",
        "image",
        [Starts(rb"\x01\0\0\0.{36} EMF")],
        "libreoffice",
        module="metafile",
    ),
    Format(
        "wmf",
        "metafile",
        "image",
        [Starts(rb"\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0[\x01\x03]")],
        "libreoffice",
        module="metafile",
    ),
    Format("tga", "TGA image", "image", [Asks(Stage.SEARCH)]),
    Format(
        "docx",
        "Word document",
        "document",
        _package(rb"(wordprocessingml|ms-word)[\w.]*\.main", "word/document.xml"),
        engine="chromium",
        warm_ups=4,
    ),
    Format(
        "pptx",
        "presentation",
        "slides",
        _package(rb"(presentationml|ms-powerpoint)[\w.]*\.main", "ppt/presentation.xml"),
        engine="chromium",
        warm_ups=2,
    ),
    Format(
        "xlsx",
        "workbook",
        "sheet",
        _package(rb"(spreadsheetml\.\w+|ms-excel\.\w+\.macroEnabled)\.main", "xl/workbook.xml"),
        engine="chromium",
        warm_ups=3,
    ),
    Format("ooxml", "Office file", "other", [InOle("EncryptedPackage")], module="ooxml.encrypted"),
    Format("xlsb", "XLSB workbook", "sheet", _package(rb"binary\.macroEnabled\.main"), None),
    Format("vsdx", "Visio drawing", "slides", _package(rb"ms-visio[\w.]*\.main"), None),
    Format("xps", "XPS document", "pdf", _package(rb"fixeddocumentsequence"), None),
    Format("msg", "Outlook message", "other", [InOle("__properties_version1.0")], None),
    Format("doc", "old binary Word file", "document", [InOle("WordDocument")], None),
    Format("xls", "old binary Excel file", "sheet", [InOle("Workbook"), InOle("Book")], None),
    Format("ppt", "old binary PowerPoint file", "slides", [InOle("PowerPoint Document")], None),
    Format("rtf", "RTF document", "document", [Starts(rb"\{\\rtf")], None),
    Format("eps", "PostScript file", "pdf", [MediaType("application/postscript")], None),
    Format("odf", "OpenDocument file", "document", [_declares(rb"application/vnd\.oasis\.")]),
    Format("epub", "EPUB book", "document", [_declares(rb"application/epub\+zip")]),
    Format("zip", "ZIP archive", "archive", [InZip()]),
    Format("html", "web page", "other", [Asks(Stage.TEXT)], "chromium"),
    Format("csv", "table", "sheet", [Asks(Stage.TEXT)]),
    Format("text", "text file", "other", [Asks(Stage.TEXT)]),
]
FORMATS = {row.name: row for row in _ROWS}
