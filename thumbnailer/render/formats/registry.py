"""Every format that we recognise. Within a stage of detection, the earlier row wins."""

from functools import partial

from .row import Family, Format
from .signs import Asks, At, InOle, InZip, MediaType, Sign, Stage, Starts, XmlRoot


def _brand(pattern: bytes) -> Sign:
    """An ISO media file that lists this brand."""
    return Starts(rb"....ftyp(?:....){0,14}?(?:%s)" % pattern)


def _package(main_type: bytes, usual_part: str | None = None) -> list[Sign]:
    """An Open Packaging Conventions file, by its main part's content type or usual name."""
    types = "[Content_Types].xml"
    return [*([InZip((types, usual_part))] if usual_part else []), InZip((types,), main_type)]


def _declares(media_type: bytes) -> Sign:
    return InZip(("mimetype",), rb"^\s*" + media_type)


def _named(name: str, label: str, family: Family, *signs: Sign) -> Format:
    """One that we do not draw. Its refusal names it, and `status` counts it."""
    return Format(name, label, family, list(signs), engine=None, version=2)


_OFFICE_XML = r"\{(urn:schemas-microsoft-com:office:|http://schemas.microsoft.com/(office/)?)%s"
_RAW = rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|\0MRM|II\x1a\0\0\0HEAPCCDR|....ftypcrx "
_WMF = rb"\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0[\x01\x03]"
_SOUND = (
    rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf1\xf2\xf3\xf9\xfa\xfb]|fLaC[\0\x80]|OggS\0"
    rb"|RIFF....WAVE|RF64|FORM....AIF[FC]|....ftypM4[AB]"
)
_FILM = (
    rb"\0...(ftyp|moov)|(\0\0\0.(wide|free|skip)|[\0-\x08]...mdat)|\x1aE\xdf\xa3|RIFF....AVI "
    rb"|FLV\x01|0&\xb2u\x8ef\xcf\x11|\0\0\x01[\xb3\xba]"
    rb"|(G[@-_\0-\x1f].{186}){4}|(.{4}G[@-_\0-\x1f].{186}){4}"
)
_FONT = rb"(\0\x01\0\0|OTTO|true)\0[\x04-\x40]|wOF[F2](\0\x01\0\0|OTTO|true|ttcf)|ttcf\0[\x01\x02]"
_ARCHIVE = rb".{257}ustar(\0|  \0)|7z\xbc\xaf\x27\x1c|Rar!\x1a\x07"
COMPRESSED = Starts(rb"\x1f\x8b|BZh|\xfd7zXZ\0|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18")

_changed = partial(Format, version=2)
_chromium = partial(_changed, engine="chromium")
_legacy = partial(_changed, engine="libreoffice", module="legacy")
_metafile = partial(_changed, engine="libreoffice", module="metafile")
_media = partial(_changed, module="media", is_read_by_ranges=True)

# fmt: off
_ROWS = [
    # First, as a TAR starts with its first member's name, which may look like anything.
    _changed("archive", "archive", "archive",
             [Starts(_ARCHIVE), Asks(Stage.SEARCH, given=COMPRESSED)]),

    _changed("jpeg", "JPEG image", "image", [Starts(rb"\xff\xd8\xff")]),
    _changed("png", "PNG image", "image", [Starts(rb"\x89PNG\r\n")]),
    Format("gif", "GIF image", "image", [Starts(rb"GIF8[79]a")]),
    _changed("webp", "WebP image", "image", [Starts(rb"RIFF....WEBP")]),
    _changed("raw", "raw photo", "image",
             [Starts(_RAW), Asks(Stage.SIGNATURE, given=Starts(rb"II\*\0|MM\0\*"))]),
    _changed("tiff", "TIFF image", "image", [Starts(rb"II[*+]\0|MM\0[*+]")]),
    Format("avif", "AVIF image", "image", [_brand(rb"avi[fs]")]),
    Format("heic", "HEIC image", "image", [_brand(rb"he[iv].|m[is]f1")]),
    Format("bmp", "BMP image", "image", [Starts(rb"BM.{12}[\x0c(48@l|]\0\0\0")]),
    Format("psd", "Photoshop image", "image", [Starts(rb"8BPS\0")]),
    Format("jp2", "JPEG 2000 image", "image", [Starts(rb"\0\0\0\x0cjP  |\xffO\xffQ")]),
    _changed("jxl", "JPEG XL image", "image", [Starts(rb"\xff\x0a|\0\0\0\x0cJXL ")]),
    _media("audio", "recording", "media", [Starts(_SOUND)]),
    _media("video", "video", "media", [Starts(_FILM)]),
    Format("ico", "icon", "image", [Starts(rb"\0\0\x01\0[^\0]\0")]),
    _chromium("svg", "SVG image", "image", [XmlRoot(r"(\{.*\})?svg")]),
    _metafile("emf", "metafile", "image", [Starts(rb"\x01\0\0\0.{36} EMF")]),
    _metafile("wmf", "metafile", "image", [Starts(_WMF)]),
    _changed("font", "font", "other", [Starts(_FONT)]),

    _chromium("pdf", "PDF", "pdf", [Starts(rb"%PDF-.{0,999}?\d\s+\d+\s+obj"), Asks(Stage.SEARCH)],
              is_warmed=True),
    Format("tga", "TGA image", "image",
           [Asks(Stage.SEARCH, given=Starts(rb".[\0\x01][\x01-\x03\x09-\x0b]"))]),
    _chromium("docx", "Word document", "document",
              _package(rb"(wordprocessingml|ms-word)[\w.]*\.main", "word/document.xml"),
              is_warmed=True, extensions="docm dotx"),
    _chromium("pptx", "presentation", "slides",
              _package(rb"(presentationml|ms-powerpoint)[\w.]*\.main", "ppt/presentation.xml"),
              is_warmed=True, extensions="pptm ppsx potx"),
    _chromium("xlsx", "workbook", "sheet",
              _package(rb"(spreadsheetml\.\w+|ms-excel\.\w+\.macroEnabled)\.main",
                       "xl/workbook.xml"),
              is_warmed=True, extensions="xlsm xltx"),
    Format("ooxml", "Office file", "other", [InOle("EncryptedPackage"), InOle("\x06DataSpaces")],
           module="ooxml.encrypted"),

    _chromium("msg", "Outlook message", "mail", [InOle("__properties_version1.0")]),
    _legacy("doc", "Word document", "document",
            [InOle("WordDocument"), XmlRoot(_OFFICE_XML % r"word/2003/wordml\}wordDocument"),
             Starts(rb"\xdb\xa5-\0")]),
    _legacy("xls", "workbook", "sheet",
            [InOle("Workbook"), InOle("Book"), XmlRoot(_OFFICE_XML % r"spreadsheet\}Workbook"),
             Starts(rb"\x09[\0\x02\x04][\x04\x06]\0..\x10\0")]),
    _legacy("ppt", "presentation", "slides", [InOle("PowerPoint Document")]),
    _legacy("xlsb", "workbook", "sheet", _package(rb"binary\.macroEnabled\.main")),
    _legacy("rtf", "RTF document", "document", [Starts(rb"(\xef\xbb\xbf)?\s*\{\\rtf")]),
    _legacy("visio", "Visio drawing", "slides",
            [*_package(rb"ms-visio[\w.]*\.main"), InOle("VisioDocument"),
             XmlRoot(_OFFICE_XML % r"visio/2003/core\}VisioDocument")],
            extensions="vsd vsdx"),
    _legacy("pub", "Publisher file", "document", [InOle("Quill/QuillSub/CONTENTS")]),
    _changed("odf", "OpenDocument file", "document",
             [_declares(rb"application/vnd\.(oasis\.opendocument|sun\.xml)\.(?!base|formula|math)"),
              XmlRoot(r"\{urn:oasis:names:tc:opendocument:xmlns:office:1.0\}document")],
             engine="libreoffice", extensions="odt odp ods odg"),
    Format("epub", "EPUB book", "document", [_declares(rb"application/epub\+zip")]),
    _changed("iwork", "iWork file", "document", [Asks(Stage.CONTAINER)]),
    _changed("sketch", "Sketch file", "image",
             [InZip(("document.json", "meta.json", "user.json"))]),

    _named("xps", "XPS document", "pdf", *_package(rb"fixeddocumentsequence")),
    _named("eps", "PostScript file", "pdf", Starts(rb"\x04?%!PS|\xc5\xd0\xd3\xc6")),
    _named("djvu", "DjVu document", "pdf", Starts(rb"AT&TFORM")),
    _named("mobi", "Kindle book", "document", Starts(rb".{60}BOOKMOBI")),
    _named("indd", "InDesign file", "document", Starts(rb"\x06\x06\xed\xf5"),
           _declares(rb"application/vnd\.adobe\.indesign")),
    _named("one", "OneNote section", "document", Starts(rb"\xe4R\\{\x8c\xd8\xa7M")),
    _named("wpd", "WordPerfect file", "document", Starts(rb"\xffWPC")),
    _named("drawio", "draw.io diagram", "image", XmlRoot("mxfile|mxGraphModel")),
    _named("xmind", "mind map", "image", InZip(("content.json", "manifest.json", "metadata.json"))),
    _named("figma", "Figma file", "image", InZip(("canvas.fig",)), Starts(rb"fig-kiwi")),
    _named("paint", "painting program's file", "image", Starts(rb"gimp xcf "),
           _declares(rb"application/x-krita|image/openraster")),
    _named("pixmap", "pixmap", "image", MediaType("image/x-(portable-.*|xpm.*|xbitmap)")),
    _named("cad", "CAD drawing", "image",
           Starts(rb"AC10\d\d\0|\s*0\s+SECTION\s+2\s|ISO-10303-21;")),
    _named("model", "3D model", "image", *_package(rb"3dmanufacturing"),
           Starts(rb"glTF\x02|BLENDER[_-]|ply\r?\nformat |solid .{0,200}?\sfacet normal")),
    _named("ics", "calendar", "mail", MediaType("text/calendar")),
    _named("vcf", "contact card", "mail", MediaType("text/(x-)?vcard")),
    _named("pst", "Outlook mailbox", "mail", Starts(rb"!BDN....S[MO]")),
    _named("database", "database", "sheet", Starts(rb"SQLite format 3\0|.{4}Standard (Jet|ACE) DB"),
           _declares(rb"application/vnd\.oasis\.opendocument\.base")),
    _named("disk", "disk image", "archive", At(32769, b"CD001"), At(32769, b"BEA01"),
           At(-512, b"koly"), Starts(rb"KDMV|QFI\xfb|vhdxfile|conectix|<<< .{9,40} Disk Image")),
    _named("compressed", "compressed file", "archive",
           MediaType("application/(gzip|zstd|x-(gzip|bzip2|xz|lz4|lzma|compress))")),

    _changed("zip", "ZIP archive", "archive", [InZip()]),
    _chromium("html", "web page", "other", [Asks(Stage.TEXT)], extensions="htm mht mhtml"),
    _chromium("eml", "message", "mail", [Asks(Stage.TEXT)]),
    _chromium("ipynb", "notebook", "other", [Asks(Stage.TEXT)]),
    _changed("csv", "table", "sheet", [Asks(Stage.TEXT)]),
    _changed("text", "text file", "other", [Asks(Stage.TEXT)]),
]
# fmt: on
FORMATS = {row.name: row for row in _ROWS}
# Stored with each result, which is outdated once its format's version is higher.
RENDERER_VERSION = max(row.version for row in _ROWS)


def usual_format(name: str) -> Format | None:
    """What a file of this name is likely to be. Only its content can tell."""
    extension = name.rpartition(".")[2].lower()
    return next((it for it in _ROWS if extension in (it.name, *it.extensions.split())), None)


def is_read_by_ranges(head: bytes) -> bool:
    """Whether the file that starts so need never be read whole."""
    for row in _ROWS:
        if any(isinstance(it, Starts) and it.compiled.match(head) for it in row.signs):
            return row.is_read_by_ranges
    return False
