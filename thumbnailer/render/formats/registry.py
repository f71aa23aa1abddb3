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
    """Match an ISO media file that lists this brand."""
    return StartsWith(rb"....ftyp(?:....){0,14}?(?:%s)" % pattern)


def _package(main_type: bytes, usual_part: str | None = None) -> list[Matcher]:
    """Match an Open Packaging Conventions file, by its main part's content type or usual name."""
    types = "[Content_Types].xml"
    return [*([InZip((types, usual_part))] if usual_part else []), InZip((types,), main_type)]


def _zip_media_type(media_type: bytes) -> Matcher:
    return InZip(("mimetype",), rb"^\s*" + media_type)


def _begins(component: bytes) -> Matcher:
    """Match the first line of a calendar or a contact, also in UTF-16."""
    letters = rb"\0?".join(bytes([letter]) for letter in b"BEGIN:" + component)
    return StartsWith(rb"(?i)(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*%s[ \0]*[\r\n]" % letters)


def _not_rendered(
    name: str, label: str, family: Family, *matchers: Matcher, version: int = 2
) -> Format:
    """A format that we only recognise. Its refusal names it, and `status` counts it."""
    return Format(name, label, family, list(matchers), version=version, engine=None)


_OFFICE_XML = r"\{(urn:schemas-microsoft-com:office:|http://schemas.microsoft.com/(office/)?)%s"
_RAW = rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|\0MRM|II\x1a\0\0\0HEAPCCDR|....ftypcrx "
_WMF = rb"\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0[\x01\x03]"
_AUDIO = (
    rb"(\0{8,}+)?(ID3[\x02-\x04]|\xff[\xe2\xe3\xf1\xf2\xf3\xf9\xfa\xfb])|fLaC[\0\x80]|OggS\0"
    rb"|RIFF....WAVE|RF64|FORM....AIF[FC]|....ftypM4[AB]|DSD \x1c\0|FRM8.{8}DSD "
)
_VIDEO = (
    rb"\0...(ftyp|moov|wide|free|skip|pnot)|[\0-\x08]...mdat|\x1aE\xdf\xa3|RIFF....AVI "
    rb"|FLV\x01|0&\xb2u\x8ef\xcf\x11|\0\0\x01[\xb3\xba]"
    rb"|(G[@-_\0-\x1f].{186}){4}|(.{4}G[@-_\0-\x1f].{186}){4}"
)
_FONT = rb"(\0\x01\0\0|OTTO|true)\0[\x04-\x40]|wOF[F2](\0\x01\0\0|OTTO|true|ttcf)|ttcf\0[\x01\x02]"
_ARCHIVE = rb".{257}ustar(\0|  \0)|7z\xbc\xaf\x27\x1c|Rar!\x1a\x07"
# A TAR from before POSIX has no signature, only a name and then numbers in octal.
_OLD_TAR = rb"[^\0].{99}[0-7 ]{6}[0-7 \0]{18}[0-7 ]{11}[0-7 \0]{13}[0-7 ]{6}"
_DXF = rb"(\xef\xbb\xbf)?(\s*999\r?\n[^\n]*\n){0,99}\s*0\s+SECTION\s+2\s"
_CMS = rb"0(\x80|\x81.|\x82..|\x83...|\x84....|[\x0b-\x7f])\x06\x09\*\x86H\x86\xf7\r\x01\x07"
# The same in base64. Its letters depend on how many bytes the length takes.
_CMS_AS_TEXT = rb"-----BEGIN (PKCS7|CMS)-----|MI.{1,6}(GCSqGSIb3DQEH|YJKoZIhvcNAQc|BgkqhkiG9w0BB)"
COMPRESSED = StartsWith(rb"\x1f\x8b|BZh|\xfd7zXZ\0|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18")

_chromium = partial(Format, engine="chromium")
_legacy = partial(Format, engine="libreoffice", module="libreoffice.legacy", is_optional=True)
_metafile = partial(Format, engine="libreoffice", module="libreoffice.metafile", is_optional=True)
# We show one picture for the whole of such a file.
_one_picture = partial(Format, sign_of_more=b"")
_carried = partial(_one_picture, module="carried")
_media = partial(_one_picture, module="media", is_read_by_ranges=True)

# fmt: off
_ROWS = [
    # This comes first, because a TAR starts with a member's name, which may look like anything.
    Format("archive", "archive", "archive",
           [StartsWith(_ARCHIVE), AskModule(Stage.SIGNATURE, only_if=StartsWith(_OLD_TAR)),
            AskModule(Stage.SEARCH, only_if=COMPRESSED)],
           version=3, extensions="tar gz bz2 xz 7z rar", sample_name="season.tgz"),
    Format("p7m", "signed file", "other", [StartsWith(_CMS), StartsWith(_CMS_AS_TEXT)], version=3,
           sample_name="notes.md.p7m"),

    Format("jpeg", "JPEG image", "image", [StartsWith(rb"\xff\xd8\xff")],
           version=2, extensions="jpg", sample_name="sunset.jpg"),
    Format("png", "PNG image", "image", [StartsWith(rb"\x89PNG\r\n")], version=2,
           sample_name="hills.png", sign_of_more=b"acTL"),
    Format("gif", "GIF image", "image", [StartsWith(rb"GIF8[79]a")], version=1,
           sample_name="hills.gif", sign_of_more=b"NETSCAPE2.0"),
    Format("webp", "WebP image", "image", [StartsWith(rb"RIFF....WEBP")], version=2,
           sample_name="hills.webp", sign_of_more=b"ANIM"),
    Format("raw", "raw photo", "image",
           [StartsWith(_RAW), AskModule(Stage.SIGNATURE, only_if=StartsWith(rb"II\*\0|MM\0\*"))],
           version=3, extensions="nef nrw arw sr2 pef srw 3fr erf iiq kdc dcr",
           sample_name="hills.dng"),
    Format("tiff", "TIFF image", "image", [StartsWith(rb"II[*+]\0|MM\0[*+]")],
           version=4, extensions="tif", sample_name="hills.tiff"),
    Format("avif", "AVIF image", "image", [_brand(rb"avi[fs]")], version=1,
           sample_name="hills.avif", sign_of_more=b"avis"),
    Format("heic", "HEIC image", "image", [_brand(rb"he[iv].|m[is]f1")], version=1,
           sample_name="morning.heic"),
    Format("bmp", "BMP image", "image", [StartsWith(rb"BM.{12}[\x0c(48@l|]\0\0\0")], version=1,
           sample_name="hills.bmp"),
    Format("psd", "Photoshop image", "image", [StartsWith(rb"8BPS\0")], version=3,
           sample_name="hills.psd"),
    Format("jp2", "JPEG 2000 image", "image", [StartsWith(rb"\0\0\0\x0cjP  |\xffO\xffQ")],
           version=1, sample_name="hills.jp2"),
    _chromium("jxl", "JPEG XL image", "image", [StartsWith(rb"\xff\x0a|\0\0\0\x0cJXL ")],
              version=3, sample_name="hills.jxl", is_optional=True),
    _media("audio", "recording", "media", [StartsWith(_AUDIO)],
           version=4, extensions="mp3 wav flac", sample_name="birdsong.mp3"),
    _media("video", "video", "media", [StartsWith(_VIDEO)],
           version=4, extensions="mp4 mov mkv avi webm", sample_name="valley.mp4"),
    Format("ico", "icon", "image", [StartsWith(rb"\0\0\x01\0[^\0]\0")], version=1,
           sample_name="hills.ico"),
    _chromium("svg", "SVG image", "image", [XmlRoot(r"(\{.*\})?svg")], version=2,
              sample_name="badge.svg"),
    _metafile("emf", "metafile", "image", [StartsWith(rb"\x01\0\0\0.{36} EMF")], version=2,
              sample_name="badge.emf"),
    _metafile("wmf", "metafile", "image", [StartsWith(_WMF)], version=2, sample_name="badge.wmf"),
    Format("font", "font", "other", [StartsWith(_FONT)], version=3, sample_name="bars.ttf"),

    _chromium("pdf", "PDF", "pdf",
              [StartsWith(rb"%PDF-.{0,999}?\d\s+\d+\s+obj"), AskModule(Stage.SEARCH)],
              version=3, is_warmed=True, extensions="ai", sample_name="report.pdf"),
    Format("tga", "TGA image", "image",
           [AskModule(Stage.SEARCH, only_if=StartsWith(rb".[\0\x01][\x01-\x03\x09-\x0b]"))],
           version=1, sample_name="hills.tga"),
    _chromium("docx", "Word document", "document",
              _package(rb"(wordprocessingml|ms-word)[\w.]*\.main", "word/document.xml"),
              version=4, is_warmed=True, extensions="docm dotx", module="office.word",
              sample_name="handbook.docx"),
    _chromium("pptx", "presentation", "slides",
              _package(rb"(presentationml|ms-powerpoint)[\w.]*\.main", "ppt/presentation.xml"),
              version=4, is_warmed=True, extensions="pptm ppsx potx", module="office.slides",
              sample_name="plan.pptx"),
    _chromium("xlsx", "workbook", "sheet",
              _package(rb"(spreadsheetml\.\w+|ms-excel\.\w+\.macroEnabled)\.main",
                       "xl/workbook.xml"),
              version=4, is_warmed=True, extensions="xlsm xltx", module="office.sheets",
              sample_name="budget.xlsx"),
    Format("ooxml", "Office file", "other", [InOle("EncryptedPackage"), InOle("\x06DataSpaces")],
           version=1, module="office.encrypted"),

    _chromium("msg", "Outlook message", "mail", [InOle("__properties_version1.0")], version=4,
              sample_name="opening.msg"),
    _chromium("tnef", "winmail.dat", "mail", [StartsWith(rb"x\x9f>\"")], version=4,
              sample_name="winmail.dat"),
    Format("ics", "calendar", "mail", [_begins(b"VCALENDAR")],
           version=3, extensions="ical vcs", sample_name="opening.ics"),
    Format("vcf", "contact card", "mail", [_begins(b"VCARD")],
           version=4, extensions="vcard", sample_name="office.vcf"),
    _legacy("doc", "Word document", "document",
            [InOle("WordDocument"), XmlRoot(_OFFICE_XML % r"word/2003/wordml\}wordDocument"),
             StartsWith(rb"\xdb\xa5-\0")],
            version=4, sample_name="letter.doc"),
    _legacy("xls", "workbook", "sheet",
            [InOle("Workbook"), InOle("Book"), XmlRoot(_OFFICE_XML % r"spreadsheet\}Workbook"),
             StartsWith(rb"\x09[\0\x02\x04][\x04\x06]\0..\x10\0")],
            version=4, sample_name="budget.xls"),
    _legacy("ppt", "presentation", "slides", [InOle("PowerPoint Document")], version=4,
            sample_name="plan.ppt"),
    _legacy("xlsb", "workbook", "sheet", _package(rb"binary\.macroEnabled\.main"), version=4,
            sample_name="visits.xlsb"),
    _legacy("rtf", "RTF document", "document", [StartsWith(rb"(\xef\xbb\xbf)?\s*\{\\rtf")],
            version=4, sample_name="letter.rtf"),
    _legacy("visio", "Visio drawing", "slides",
            [*_package(rb"ms-visio[\w.]*\.main"), InOle("VisioDocument"),
             XmlRoot(_OFFICE_XML % r"visio/2003/core\}VisioDocument")],
            version=4, extensions="vsd vsdx", module="visio", sample_name="route.vdx"),
    _legacy("pub", "Publisher file", "document", [InOle("Quill/QuillSub/CONTENTS")], version=4,
            sample_name="flag.pub"),
    Format("odf", "OpenDocument file", "document",
           [_zip_media_type(rb"application/vnd\.(oasis\.opendocument|sun\.xml)\.(?!base|formula|math)"),
            XmlRoot(r"\{urn:oasis:names:tc:opendocument:xmlns:office:1.0\}document")],
           version=4, engine="libreoffice", extensions="odt odp ods odg", module="libreoffice.odf",
           sample_name="letter.odt", is_optional=True),
    _one_picture("epub", "EPUB book", "document", [_zip_media_type(rb"application/epub\+zip")],
                 version=1, sample_name="guide.epub"),
    _one_picture("iwork", "iWork file", "document", [AskModule(Stage.CONTAINER)],
                 version=2, extensions="pages key numbers", sample_name="poster.pages"),

    _carried("sketch", "Sketch file", "image", [InZip(("document.json", "meta.json", "user.json"))],
             version=2, sample_name="screens.sketch"),
    _carried("paint", "painting program's file", "image",
             [StartsWith(rb"gimp xcf "), _zip_media_type(rb"application/x-krita|image/openraster")],
             version=3, extensions="kra ora xcf", sample_name="painting.kra", sign_of_more=None),
    _carried("cdr", "CorelDRAW file", "image",
             [StartsWith(rb"RIFF....(CDR|cdr)"), _zip_media_type(rb"application/x-vnd\.corel\.")],
             version=3, sample_name="sign.cdr"),
    _carried("xmind", "mind map", "image",
             [InZip(("content.json", "manifest.json", "metadata.json")),
              InZip(("META-INF/manifest.xml",), rb"urn:xmind:")],
             version=3, sample_name="ideas.xmind"),
    _carried("3mf", "3D model", "image", _package(rb"3dmanufacturing"), version=3,
             sample_name="post.3mf"),
    _carried("xps", "XPS document", "pdf", _package(rb"fixeddocumentsequence"),
             version=3, extensions="oxps", sample_name="leaflet.xps"),
    Format("cbz", "comic book", "document", [InZip(("ComicInfo.xml",)), InZip(extension=".cbz")],
           version=3, sample_name="story.cbz"),
    _carried("eps", "PostScript file", "pdf", [StartsWith(rb"\x04?%!PS|\xc5\xd0\xd3\xc6")],
             version=3, extensions="ps", sample_name="sign.eps"),
    _carried("indd", "InDesign file", "document",
             [StartsWith(rb"\x06\x06\xed\xf5"),
              _zip_media_type(rb"application/vnd\.adobe\.indesign")],
             version=3, sample_name="leaflet.indd"),

    _not_rendered("djvu", "DjVu document", "pdf", StartsWith(rb"AT&TFORM")),
    _not_rendered("mobi", "Kindle book", "document", StartsWith(rb".{60}BOOKMOBI")),
    _not_rendered("one", "OneNote section", "document", StartsWith(rb"\xe4R\\{\x8c\xd8\xa7M")),
    _not_rendered("wpd", "WordPerfect file", "document", StartsWith(rb"\xffWPC")),
    _not_rendered("drawio", "draw.io diagram", "image", XmlRoot("mxfile|mxGraphModel")),
    _not_rendered("excalidraw", "Excalidraw drawing", "image",
               StartsWith(rb'(\xef\xbb\xbf)?\s*\{\s*"type"\s*:\s*"excalidraw')),
    _not_rendered("figma", "Figma file", "image", InZip(("canvas.fig",)), StartsWith(rb"fig-kiwi")),
    _not_rendered("pixmap", "pixmap", "image", MediaType("image/x-(portable-.*|xpm.*|xbitmap)")),
    _not_rendered("cad", "CAD drawing", "image",
               StartsWith(rb"AC10\d\d\0|ISO-10303-21;|AutoCAD Binary DXF"), StartsWith(_DXF)),
    _not_rendered("model", "3D model", "image",
               StartsWith(rb"glTF\x02|BLENDER[_-]|ply\r?\nformat |solid .{0,200}?\sfacet normal"),
               version=3),
    _not_rendered("pst", "Outlook mailbox", "mail", StartsWith(rb"!BDN....S[MO]")),
    _not_rendered("database", "database", "sheet",
               StartsWith(rb"SQLite format 3\0|.{4}Standard (Jet|ACE) DB"),
               _zip_media_type(rb"application/vnd\.oasis\.opendocument\.base")),
    _not_rendered("disk", "disk image", "archive", BytesAt(32769, b"CD001"),
               BytesAt(32769, b"BEA01"), BytesAt(-512, b"koly"),
               StartsWith(rb"KDMV|QFI\xfb|vhdxfile|conectix|<<< .{9,40} Disk Image")),
    _not_rendered("compressed", "compressed file", "archive",
               MediaType("application/(gzip|zstd|x-(gzip|bzip2|xz|lz4|lzma|compress))")),

    Format("zip", "ZIP archive", "archive", [InZip()], version=3,
           sample_name="survey.zip"),
    _chromium("html", "web page", "other", [AskModule(Stage.TEXT)],
              version=4, extensions="htm xhtml xht shtml mht mhtml webarchive",
              sample_name="trails.html"),
    _chromium("eml", "message", "mail", [AskModule(Stage.TEXT)],
              version=4, extensions="emlx mbox",
              sample_name="opening.eml"),
    _chromium("ipynb", "notebook", "other", [AskModule(Stage.TEXT)],
              version=4, sample_name="survey.ipynb"),
    Format("csv", "table", "sheet", [AskModule(Stage.TEXT)],
           version=3, extensions="tsv tab psv",
           sample_name="visits.csv"),
    Format("text", "text file", "other", [AskModule(Stage.TEXT)],
           version=3, extensions="txt", sample_name="notes.md"),
]
# fmt: on
FORMATS = {row.name: row for row in _ROWS}
# This is stored with each result. The result is outdated once its format's version is higher.
RENDERER_VERSION = max(row.version for row in _ROWS)
# These belong to formats that cover several kinds of document.
_FAMILY_BY_EXTENSION: dict[str, Family] = {
    **dict.fromkeys(["ods", "numbers"], "sheet"),
    **dict.fromkeys(["odp", "key"], "slides"),
}


def usual_format(name: str) -> Format | None:
    """The format that a file of this name is likely to have. Only its content can tell."""
    extension = name.rpartition(".")[2].lower()
    return next((row for row in _ROWS if row.has_extension(extension)), None)


def usual_family(extension: str) -> Family:
    format = usual_format(extension)
    return _FAMILY_BY_EXTENSION.get(extension) or (format.family if format else "other")


def is_read_by_ranges(head: bytes) -> bool:
    """Whether a file that starts with these bytes can be rendered without reading all of it."""
    for row in _ROWS:
        if any(
            isinstance(matcher, StartsWith) and matcher.compiled.match(head)
            for matcher in row.matchers
        ):
            return row.is_read_by_ranges
    return False
