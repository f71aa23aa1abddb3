"""OpenDocument, zipped or flat. Its saved preview may be stale, so that is used only without
LibreOffice.
"""

from dataclasses import replace

from ..errors import ErrorCode, RenderError, encrypted
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile
from ..toolkit.pages import OnlyCover, Pages
from ..toolkit.xml import attribute
from .converted import ConvertedPages, converted_sheets, first_page, first_sheet
from .embedded import embedded_cover

MANIFEST, PREVIEW = "META-INF/manifest.xml", "Thumbnails/thumbnail.png"
# Each key is a word in the media type, as OpenDocument or OpenOffice 1 spells it.
EXTENSIONS = {
    **dict.fromkeys(["spreadsheet", "calc"], "ods"),
    **dict.fromkeys(["presentation", "impress"], "odp"),
    **dict.fromkeys(["graphics", "draw"], "odg"),
}


def prepare(file: InputFile) -> Cover:
    extension = _extension(file)
    try:
        return (first_sheet if extension.endswith("ods") else first_page)(file, extension)
    except RenderError as error:
        if not _can_use_preview(file, error):
            raise
        return _preview(file)


def open_pages(file: InputFile) -> Pages:
    extension = _extension(file)
    try:
        return (converted_sheets if extension.endswith("ods") else ConvertedPages)(file, extension)
    except RenderError as error:
        if not _can_use_preview(file, error):
            raise
        return OnlyCover(file, _preview, error)


def _extension(file: InputFile) -> str:
    if (root := file.xml_root) is not None:
        media_type, prefix = attribute(root, "mimetype"), "f"
    else:
        media_type, prefix = file.zip.read("mimetype", 100).decode("latin-1"), ""
        if file.zip.find(MANIFEST) and b"encryption-data" in file.zip.read(MANIFEST):
            raise encrypted()
    return prefix + next((usual for word, usual in EXTENSIONS.items() if word in media_type), "odt")


def _can_use_preview(file: InputFile, error: RenderError) -> bool:
    lacks_libreoffice = error.code == ErrorCode.UNSUPPORTED
    return lacks_libreoffice and file.xml_root is None and bool(file.zip.find(PREVIEW))


def _preview(file: InputFile) -> Cover:
    return replace(embedded_cover(file.zip.read(PREVIEW), file), engine="decoder")
