"""Every format that we recognise. Within a stage of detection, the earlier row wins."""

from functools import partial

from .format import Family, Format
from .matchers import (
    AskModule,
    BytesAt,
    InOle,
    InZip,
    Matcher,
    MediaType,
    Stage,
    StartsWith,
    XmlRoot,
)


def _brand(pattern: bytes) -> Matcher:
    """An ISO media file that lists this brand."""
    return StartsWith(rb"....ftyp(?:....){0,14}?(?:%s)" % pattern)


def _package(main_type: bytes, usual_part: str | None = None) -> list[Matcher]:
    """An Open Packaging Conventions file, by its main part's content type or usual name."""
    types = "[Content_Types].xml"
    return [*([InZip((types, usual_part))] if usual_part else []), InZip((types,), main_type)]


def _declares(media_type: bytes) -> Matcher:
    return InZip(("mimetype",), rb"^\s*" + media_type)


def _named(name: str, label: str, family: Family, *matchers: Matcher) -> Format:
    """One that we do not draw. Its refusal names it, and `status` counts it."""
    return Format(name, label, family, list(matchers), engine=None, version=2)


_OFFICE_XML = r"\{(urn:schemas-microsoft-com:office:|http://schemas.microsoft.com/(office/)?)%s"
_RAW = rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|\0MRM|II\x1a\0\0\0HEAPCCDR|....ftypcrx "
_WMF = rb"\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0[\x01\x03]"
_AUDIO = (
    rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf1\xf2\xf3\xf9\xfa\xfb]|fLaC[\0\x80]|OggS\0"
    rb"|RIFF....WAVE|RF64|FORM....AIF[FC]|....ftypM4[AB]"
)
_VIDEO = (
    rb"\0...(ftyp|moov)|(\0\0\0.(wide|free|skip)|[\0-\x08]...mdat)|\x1aE\xdf\xa3|RIFF....AVI "
    rb"|FLV\x01|0&\xb2u\x8ef\xcf\x11|\0\0\x01[\xb3\xba]"
    rb"|(G[@-_\0-\x1f].{186}){4}|(.{4}G[@-_\0-\x1f].{186}){4}"
)
_FONT = rb"(\0\x01\0\0|OTTO|true)\0[\x04-\x40]|wOF[F2](\0\x01\0\0|OTTO|true|ttcf)|ttcf\0[\x01\x02]"
_ARCHIVE = rb".{257}ustar(\0|  \0)|7z\xbc\xaf\x27\x1c|Rar!\x1a\x07"
COMPRESSED = StartsWith(rb"\x1f\x8b|BZh|\xfd7zXZ\0|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18")

_changed = partial(Format, version=2)
_chromium = partial(_changed, engine="chromium")
_legacy = partial(_changed, engine="libreoffice", module="legacy")
_metafile = partial(_changed, engine="libreoffice", module="metafile")
_media = partial(_changed, module="media", is_read_by_ranges=True)

# fmt: off
_ROWS = [
    # First, as a TAR starts with its first member's name, which may look like anything.
    _changed("archive", "archive", "archive",
             [StartsWith(_ARCHIVE), AskModule(Stage.SEARCH, only_if=COMPRESSED)]),

    _changed("jpeg", "JPEG image", "image", [StartsWith(rb"\xff\xd8\xff")]),
    _changed("png", "PNG image", "image", [StartsWith(rb"\x89PNG\r\n")]),
    Format("gif", "GIF image", "image", [StartsWith(rb"GIF8[79]a")]),
    _changed("webp", "WebP image", "image", [StartsWith(rb"RIFF....WEBP")]),
    _changed("raw", "raw photo", "image",
             [StartsWith(_RAW), AskModule(Stage.SIGNATURE, only_if=StartsWith(rb"II\*\0|MM\0\*"))]),
    _changed("tiff", "TIFF image", "image", [StartsWith(rb"II[*+]\0|MM\0[*+]")]),
    Format("avif", "AVIF image", "image", [_brand(rb"avi[fs]")]),
    Format("heic", "HEIC image", "image", [_brand(rb"he[iv].|m[is]f1")]),
    Format("bmp", "BMP image", "image", [StartsWith(rb"BM.{12}[\x0c(48@l|]\0\0\0")]),
    Format("psd", "Photoshop image", "image", [StartsWith(rb"8BPS\0")]),
    Format("jp2", "JPEG 2000 image", "image", [StartsWith(rb"\0\0\0\x0cjP  |\xffO\xffQ")]),
    _changed("jxl", "JPEG XL image", "image", [StartsWith(rb"\xff\x0a|\0\0\0\x0cJXL ")]),
    _media("audio", "recording", "media", [StartsWith(_AUDIO)]),
    _media("video", "video", "media", [StartsWith(_VIDEO)]),
    Format("ico", "icon", "image", [StartsWith(rb"\0\0\x01\0[^\0]\0")]),
    _chromium("svg", "SVG image", "image", [XmlRoot(r"(\{.*\})?svg")]),
    _metafile("emf", "metafile", "image", [StartsWith(rb"\x01\0\0\0.{36} EMF")]),
    _metafile("wmf", "metafile", "image", [StartsWith(_WMF)]),
    _changed("font", "font", "other", [StartsWith(_FONT)]),

    _chromium("pdf", "PDF", "pdf",
              [StartsWith(rb"%PDF-.{0,999}?\d\s+\d+\s+obj"), AskModule(Stage.SEARCH)],
              is_warmed=True),
    Format("tga", "TGA image", "image",
           [AskModule(Stage.SEARCH, only_if=StartsWith(rb".[\0\x01][\x01-\x03\x09-\x0b]"))]),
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
             StartsWith(rb"\xdb\xa5-\0")]),
    _legacy("xls", "workbook", "sheet",
            [InOle("Workbook"), InOle("Book"), XmlRoot(_OFFICE_XML % r"spreadsheet\}Workbook"),
             StartsWith(rb"\x09[\0\x02\x04][\x04\x06]\0..\x10\0")]),
    _legacy("ppt", "presentation", "slides", [InOle("PowerPoint Document")]),
    _legacy("xlsb", "workbook", "sheet", _package(rb"binary\.macroEnabled\.main")),
    _legacy("rtf", "RTF document", "document", [StartsWith(rb"(\xef\xbb\xbf)?\s*\{\\rtf")]),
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
    _changed("iwork", "iWork file", "document", [AskModule(Stage.CONTAINER)]),
    _changed("sketch", "Sketch file", "image",
             [InZip(("document.json", "meta.json", "user.json"))]),

    _named("xps", "XPS document", "pdf", *_package(rb"fixeddocumentsequence")),
    _named("eps", "PostScript file", "pdf", StartsWith(rb"\x04?%!PS|\xc5\xd0\xd3\xc6")),
    _named("djvu", "DjVu document", "pdf", StartsWith(rb"AT&TFORM")),
    _named("mobi", "Kindle book", "document", StartsWith(rb".{60}BOOKMOBI")),
    _named("indd", "InDesign file", "document", StartsWith(rb"\x06\x06\xed\xf5"),
           _declares(rb"application/vnd\.adobe\.indesign")),
    _named("one", "OneNote section", "document", StartsWith(rb"\xe4R\\{\x8c\xd8\xa7M")),
    _named("wpd", "WordPerfect file", "document", StartsWith(rb"\xffWPC")),
    _named("drawio", "draw.io diagram", "image", XmlRoot("mxfile|mxGraphModel")),
    _named("xmind", "mind map", "image", InZip(("content.json", "manifest.json", "metadata.json"))),
    _named("figma", "Figma file", "image", InZip(("canvas.fig",)), StartsWith(rb"fig-kiwi")),
    _named("paint", "painting program's file", "image", StartsWith(rb"gimp xcf "),
           _declares(rb"application/x-krita|image/openraster")),
    _named("pixmap", "pixmap", "image", MediaType("image/x-(portable-.*|xpm.*|xbitmap)")),
    _named("cad", "CAD drawing", "image",
           StartsWith(rb"AC10\d\d\0|\s*0\s+SECTION\s+2\s|ISO-10303-21;")),
    _named("model", "3D model", "image", *_package(rb"3dmanufacturing"),
           StartsWith(rb"glTF\x02|BLENDER[_-]|ply\r?\nformat |solid .{0,200}?\sfacet normal")),
    _named("ics", "calendar", "mail", MediaType("text/calendar")),
    _named("vcf", "contact card", "mail", MediaType("text/(x-)?vcard")),
    _named("pst", "Outlook mailbox", "mail", StartsWith(rb"!BDN....S[MO]")),
    _named("database", "database", "sheet",
           StartsWith(rb"SQLite format 3\0|.{4}Standard (Jet|ACE) DB"),
           _declares(rb"application/vnd\.oasis\.opendocument\.base")),
    _named("disk", "disk image", "archive", BytesAt(32769, b"CD001"), BytesAt(32769, b"BEA01"),
           BytesAt(-512, b"koly"),
           StartsWith(rb"KDMV|QFI\xfb|vhdxfile|conectix|<<< .{9,40} Disk Image")),
    _named("compressed", "compressed file", "archive",
           MediaType("application/(gzip|zstd|x-(gzip|bzip2|xz|lz4|lzma|compress))")),

    _changed("zip", "ZIP archive", "archive", [InZip()]),
    _chromium("html", "web page", "other", [AskModule(Stage.TEXT)], extensions="htm mht mhtml"),
    _chromium("eml", "message", "mail", [AskModule(Stage.TEXT)]),
    _chromium("ipynb", "notebook", "other", [AskModule(Stage.TEXT)]),
    _changed("csv", "table", "sheet", [AskModule(Stage.TEXT)]),
    _changed("text", "text file", "other", [AskModule(Stage.TEXT)]),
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
        if any(isinstance(it, StartsWith) and it.compiled.match(head) for it in row.matchers):
            return row.is_read_by_ranges
    return False
